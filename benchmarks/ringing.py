"""A ringing alarm's commands, with no wake word: how many are heard, and how much other talk is.

It needs the extra named piper, and takes three minutes. Each miss is printed to standard error.
"""

import sys
from collections import Counter

import numpy as np

from benchmarks.phrasings import ENGLISH, VOICES, spoken, turns
from benchmarks.rig import Figure, recorded
from earsight.config.settings import OfflineSettings
from earsight.intents.confidence import UNADDRESSED, command_among
from earsight.intents.ringing import COMMANDS
from earsight.speech.grammar import match, plain
from earsight.speech.recognizer import recognize
from earsight.speech.stt import Expected
from earsight.worker.models import RECOGNITION
from tests.support import media

PATTERN = ENGLISH.pattern_of(COMMANDS)
SAID = ("Stop.", "Five more minutes.", "Snooze for ten minutes.")
TALK = ("Don't stop.", "At the bus stop.", "Five more people.")
VOICES_EACH = 3


def meaning(words):
    command = match(PATTERN, words)
    return command and (command.name, ENGLISH.seconds(plain(" ".join(command.slots.values()))))


async def run():
    cafe = media.read(recorded("media/noise/coffee-shop.wav")).astype(float)
    model, rng = RECOGNITION.find(OfflineSettings()), np.random.default_rng(8)
    cases = [
        (engine, text, spoken(text, engine, voice))
        for engine, voices in VOICES.items()
        for voice in voices[:VOICES_EACH]
        for text in (*SAID, *TALK)
    ]
    for path in sorted(recorded("media/speech").glob("*.wav")):
        cases.append(("recorded", path.stem, media.trimmed(media.read(path))[: 2 * media.RATE]))
    heard, said, wrong = Counter(), Counter(), 0
    for engine, text, speech in cases:
        for room, audio in zip(("clean", "cafe at 10 dB"), turns(speech, cafe, rng), strict=True):
            guesses = recognize(model, audio, [Expected(PATTERN, UNADDRESSED)])
            words = command_among(guesses, PATTERN, ENGLISH)
            right = meaning(words) == meaning(text)
            wrong += bool(words) and not right
            if text in SAID:
                said[engine, room] += 1
                heard[engine, room] += right
            if not right:
                print(f"{engine}, {room}: {text} -> {words}", file=sys.stderr)
    return [
        *(Figure(f"Heard: {', '.join(key)}", heard[key], f"of {n}") for key, n in said.items()),
        Figure("Wrong actions", wrong, f"of {2 * len(cases)}", 0),
    ]
