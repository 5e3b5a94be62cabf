"""Spoken commands understood, on phrasings and voices that played no part in tuning.

It needs the extra named piper, and takes ten minutes. Each miss is printed to standard error.
"""

import re
import subprocess
import sys
from collections import Counter
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from benchmarks.rig import Figure
from earsight.config.settings import OfflineSettings
from earsight.events import Bus, State, StateChanged
from earsight.intents.confidence import UNCLEAR, expected, words_of
from earsight.intents.language import Language
from earsight.speech.grammar import match, plain
from earsight.speech.recognizer import recognize
from earsight.worker.models import RECOGNITION, piper_voice
from earsight.worker.process import Worker
from tests.support import media
from tests.support.shared import RECORDINGS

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
MOST_MISSED_PERCENT = {"clean": 5, "cafe at 10 dB": 15}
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
    command = match(ENGLISH.pattern, text)
    if not command or text.startswith(UNCLEAR):
        return "", ""
    slots, parts = command.slots, [command.name.removesuffix("_if_known")]
    if "duration" in slots:
        parts.append(f"{ENGLISH.seconds(slots['duration']):g}")
    if "level" in slots:
        parts.append(f"{ENGLISH.number(slots['level']):g}")
    if command.name == "set_reminder" and (moment := ENGLISH.moment(slots, NOON)):
        parts.append(f"{moment:%H:%M}")
    if command.name.endswith("_list"):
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


async def run():
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    cases = [[part.strip() for part in line.split("|")] for line in lines if line[0] != "#"]
    cafe = media.read(RECORDINGS / "media/noise/coffee-shop.wav").astype(float)
    model, rng, tally = RECOGNITION.find(OfflineSettings()), np.random.default_rng(8), Counter()
    async with Worker.open(bus := Bus()) as worker:
        bus.publish(StateChanged(State.LISTENING))
        for index, (text, meant) in enumerate(cases):
            tally["typed", verdict(text, text, meant)] += 1
            for engine, voices in VOICES.items():
                voice = voices[index % len(voices)]
                sounds = turns(spoken(text, engine, voice), cafe, rng)
                for room, audio in zip(MOST_MISSED_PERCENT, sounds, strict=True):
                    guesses = await worker.run(recognize, model, audio, expected(ENGLISH))
                    heard = words_of(guesses, ENGLISH)
                    result = verdict(heard, text, meant)
                    tally[engine, result] += 1
                    tally[engine, room, result] += 1
                    tally[engine, "unclear"] += heard.startswith(UNCLEAR)
                    tally[engine, room] += bool(meant) and result != "right"
                    if result != "right":
                        print(f"{result}: {voice}, {room}: {text} -> {heard}", file=sys.stderr)
    return list(figures(tally, sum(bool(meant) for _, meant in cases), len(cases)))


def figures(tally, commands, cases):
    yield Figure("Typed, not understood", cases - tally["typed", "right"], f"of {cases}")
    for room, most in MOST_MISSED_PERCENT.items():
        missed = {engine: tally[engine, room] for engine in VOICES}
        percent = 100 * sum(missed.values()) / commands / len(VOICES)
        yield Figure(f"Commands missed, {room}", percent, "%", most, f"(of {commands}: {missed})")
        worded = {engine: tally[engine, room, "misworded"] for engine in VOICES}
        name = "Of those, the right action with a word of its note, label or query misheard"
        yield Figure(name, sum(worded.values()), "", note=f"({worded})")
    for name, key, most in ("Wrong actions", "wrong", 0), ("Asked again", "unclear", None):
        counts = {engine: tally[engine, key] for engine in VOICES}
        yield Figure(name, sum(counts.values()), f"of {4 * cases}", most, f"({counts})")
