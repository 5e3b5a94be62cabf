"""Spoken commands understood: in each speech engine's voices, and from recorded people.

    git clone https://github.com/OHF-Voice/speech-to-phrase ../shared/speech-to-phrase

Or name the clone in SPEECH_TO_PHRASE. It needs the extra named piper, and takes ten minutes. With
PHRASINGS_STEP=5 it speaks every fifth sentence. Each miss is printed to standard error.
"""

import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from benchmarks.rig import Figure, public_set, recorded
from earsight.config.settings import OfflineSettings
from earsight.events import Bus, State, StateChanged
from earsight.intents.confidence import UNCLEAR, expected, words_of
from earsight.intents.context import NotDone
from earsight.intents.language import Language
from earsight.intents.when import when
from earsight.speech.grammar import match, plain
from earsight.speech.recognizer import recognize
from earsight.worker.models import RECOGNITION, piper_voice
from earsight.worker.process import Worker
from tests.support import media

VOICES = {
    "piper": ("en_US-bryce-medium", "en_US-kristin-medium", "en_US-norman-medium"),
    "espeak": (
        "en+m4",
        "en-us+f3",
        "en-gb-x-rp+m5",
        "en-us-nyc+m6",
        "en-gb-scotland+m7",
        "en-us+m8",
    ),
}
ROOMS = ("clean", "cafe at 10 dB")
WORDING = ("label", "text")
ONES = "one|two|three|four|five|six|seven|eight|nine"
TENS = "(twen|thir|for|fif|six|seven|eigh|nine)ty"
NUMBER = rf"\b({TENS}( ({ONES}))?|{ONES}|ten|eleven|twelve|[a-z]+teen) "
ENGLISH = Language()
NOON = datetime(2027, 1, 1, 12)


@cache
def piper(name):
    model = piper_voice(name)
    paths = [hf_hub_download(model.repository, file) for file in model.files]
    return PiperVoice.load(paths[0])


def spoken(text, engine, voice):
    if engine == "espeak":
        return media.speech(text, voice=voice) / 2
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # the same sound on every run
    (*chunks,) = piper(voice).synthesize(text, steady)
    samples = np.concatenate([chunk.audio_int16_array for chunk in chunks])
    return media.trimmed(soxr.resample(samples, chunks[0].sample_rate, media.RATE)) / 2


def turns(speech, cafe, rng):
    """As the daemon cuts a turn: a little of the room before, and half a second after."""
    padded = np.concatenate([media.silence(0.35), speech, media.silence(0.5)])
    start = rng.integers(len(cafe) - len(padded))
    babble = cafe[start : start + len(padded)]
    rooms = rng.normal(0, 7, len(padded)), babble / babble.std() * speech.std() / 10**0.5
    return [(padded + room).astype("<i2").tobytes() for room in rooms]


def meaning(text):
    """What would be done, and apart from that, the wording of a note or a label."""
    command = ENGLISH.command_in(text)
    if not command or text.startswith(UNCLEAR):
        return "", ""
    slots, parts = command.slots, [command.name.removesuffix("_if_known")]
    parts += [f"{ENGLISH.seconds(slots[s]):g}" for s in ("duration", "length") if s in slots]
    if "level" in slots:
        parts.append(f"{ENGLISH.number(slots['level']):g}")
    if command.name == "set_reminder":
        with suppress(NotDone):
            due = when(slots, ENGLISH, NOON)
            parts += [f"{due.at:%H:%M}" if due.at else "", due.repeat]
    if command.name.endswith(("_list", "_item")):
        parts.append(ENGLISH.list_in(slots))
    parts += [slots.get(name, "") for name in ("item", "ware", "name")]
    return plain(" ".join(parts)), plain(" ".join(slots.get(name, "") for name in WORDING))


def verdict(heard, said, meant):
    action, wording = meaning(heard)
    if meant == "recall":  # for whatever the sentence asks for when it is typed
        meant = f"recall {meaning(said)[1]}"
    elif action == "recall " and match(ENGLISH.pattern, heard).name == "recall_if_known":
        action = wording = ""  # with nothing remembered of it, the question goes on to Gemini
    action, wording, meant = map(without_articles, (action, wording, plain(meant)))
    if not action:
        return "ignored" if meant else "right"
    if action + wording == meant:
        return "right"
    if not meant.startswith(action) or not wording:
        return "wrong"
    return "right" if sounds_of(wording) == sounds_of(meant.removeprefix(action)) else "misworded"


def without_articles(words):
    return re.sub(r"\b(a|an|the|my) ", "", words)


@cache
def sounds_of(words):
    """So that "42" is "forty two" or "four two", and "tyre" is "tire": they are said alike."""
    digits = re.sub(NUMBER, lambda said: f"{ENGLISH.number(said[0]):g} ", words)
    digits = re.sub(r"(?<=\d) (?=\d)", "", digits).encode()
    told = subprocess.run(["espeak-ng", "-qx", "--stdin"], input=digits, capture_output=True)
    return re.sub(rb"[\s',_|!]", b"", told.stdout)


def cases():
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    return [[part.strip() for part in line.split("|")] for line in lines if line[0] != "#"]


def sounds():
    """Each with its group, its words and their meaning."""
    people = public_set("SPEECH_TO_PHRASE", "OHF-Voice/speech-to-phrase") / "tests/wav/en"
    for path in sorted(people.glob("*.wav")):  # each is named after its words
        meant = "".join(meaning(path.stem))
        is_question = meant.startswith("recall")  # on the weather, say, which is for Gemini
        yield "recorded people", media.read(path).tobytes(), path.stem, "" if is_question else meant
    cafe = media.read(recorded("media/noise/coffee-shop.wav")).astype(float)
    rng, step = np.random.default_rng(8), int(os.environ.get("PHRASINGS_STEP", 1))
    for index, (text, meant) in enumerate(cases()[::step]):
        for engine, voices in VOICES.items():
            speech = spoken(text, engine, voices[index % len(voices)])
            for room, audio in zip(ROOMS, turns(speech, cafe, rng), strict=True):
                yield f"{engine}, {room}", audio, text, meant


async def run():
    model, groups = RECOGNITION.find(OfflineSettings()), defaultdict(Counter)
    async with Worker.open(bus := Bus()) as worker:
        bus.publish(StateChanged(State.LISTENING))
        for group, audio, text, meant in sounds():
            heard = words_of(await worker.run(recognize, model, audio, expected(ENGLISH)), ENGLISH)
            result = verdict(heard, text, meant)
            groups[group].update(["sounds", result])
            groups[group].update(
                commands=int(bool(meant)), understood=int(bool(meant) and result == "right")
            )
            if result != "right":
                print(f"{result}: {group}: {text} -> {heard}", file=sys.stderr)
    typed = [verdict(text, text, meant) == "right" for text, meant in cases()]
    figures = [Figure("Typed, taken rightly", sum(typed), f"of {len(typed)}")]
    for group, tally in groups.items():
        note = f"({tally['misworded']} more with a word of a note, label or query misheard)"
        figures += [
            Figure(
                f"Understood: {group}", tally["understood"], f"of {tally['commands']}", note=note
            ),
            Figure(f"Wrong actions: {group}", tally["wrong"], f"of {tally['sounds']}"),
        ]
    return figures
