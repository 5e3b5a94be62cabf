"""Follow-ups of the wearer that are refused, and of other people that are let in.

`SPEAKERS` may name a folder of LibriSpeech clips, whose names begin with the speaker's number.
Each person begins a conversation with 3 s of speech. Other speech of theirs, and of the next
person, then follows up, through the speech detector, the turn state and the model. The model's
answer is taken two frames after it is asked for, so the load of the host changes nothing.
"""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import soxr

from benchmarks.rig import Figure, recorded
from benchmarks.scenes import NOISES, clip
from earsight.audio import voiceprint
from earsight.audio.vad import FRAME_S, AudioFrame, Endpointer, SpeechDetector
from earsight.config.settings import Settings
from earsight.conversation.speaker_filter import LEAD_IN_S, CheckSpeaker
from earsight.conversation.turn_state import BeginTurn, TurnState
from earsight.events import Earcon
from earsight.worker.model_cache import onnx_session
from earsight_drivers.types import Gesture
from tests.support import media
from tests.support.voices import speaker_model

OPENING_S = 3
LENGTHS_S = 0.5, 1, 2, 3
MOST_PEOPLE = 100
FRAME = round(FRAME_S * media.RATE)


async def run():
    model, people, figures = speaker_model(), recorded_people()[-MOST_PEOPLE:], []
    detector = SpeechDetector()
    for rate in 16_000, 8_000:
        counts = defaultdict(list)
        for number, speech in enumerate(people):
            noise = np.random.default_rng(number)
            opening = in_cafe(speech[: OPENING_S * media.RATE], rate, noise)
            known = voiceprint.embed(model, opening.tobytes())
            for who, source in ("wearer", speech), ("other", people[number - 1]):
                for seconds in LENGTHS_S:
                    heard = in_cafe(later(source, seconds), rate, noise)
                    counts[who, seconds].append(let_in(heard, known, model, detector))
        for seconds in LENGTHS_S:
            for who, wrong, what in ("wearer", False, "refused"), ("other", True, "let in"):
                judged = [each for each in counts[who, seconds] if each is not None]
                name = f"{who.title()} {what}, {seconds} s at {rate // 1000} kHz"
                share = 100 * judged.count(wrong) / len(judged)
                figures.append(Figure(name, share, "%", 3, note=f"of {len(judged)}"))
    return figures


def narrowband():
    """`voiceprint._NARROWBAND`, in hex. Neither these people nor these noises are in `run`."""
    session, shifts = onnx_session(speaker_model() / "model.onnx"), []
    noises = [clip(f"noise/{name}", 2000) for name in NOISES if name != "coffee-shop"]
    for number, speech in enumerate(recorded_people()[:-MOST_PEOPLE]):
        wide = later(speech, 2)
        wide = wide + np.resize(noises[number % len(noises)], len(wide)) / (3, 10, 100)[number % 3]
        pair = (each.round().astype(np.float32) / 32768 for each in (through(wide, 8000), wide))
        narrow, whole = (voiceprint.raw_embedding(session, each) for each in pair)
        shifts.append(narrow / np.linalg.norm(narrow) - whole / np.linalg.norm(whole))
    shift = np.mean(shifts, axis=0)
    return np.rint(shift / np.abs(shift).max() * 127).astype(np.int8).tobytes().hex()


def through(samples, rate):
    return soxr.resample(soxr.resample(samples, media.RATE, rate), rate, media.RATE)


def recorded_people():
    clips = defaultdict(list)
    for path in sorted(Path(os.environ.get("SPEAKERS") or recorded("long-speech")).rglob("*.flac")):
        clips[path.name.partition("-")[0]].append(path)
    joined = (np.concatenate([media.read(path) for path in paths]) for paths in clips.values())
    long_enough = [speech for speech in joined if len(speech) > 10 * media.RATE]
    return [speech * (2000 / speech.std()) for speech in long_enough]


def later(speech, seconds):
    """From the first loud sound that comes a second or more after the opening."""
    rest = speech[(OPENING_S + 1) * media.RATE :]
    return rest[np.argmax(np.abs(rest) > 2000) :][: round(seconds * media.RATE)]


def in_cafe(speech, rate, random):
    padded, din = np.pad(speech, (media.RATE // 2, media.RATE)), clip("noise/coffee-shop", 2000)
    din = np.resize(np.roll(din, random.integers(len(din))), len(padded))
    mixed = padded + din * (speech.std() / din.std() / 10 ** (10 / 20))
    return through(mixed, rate).clip(-32768, 32767).astype("<i2")


def let_in(samples, known, model, detector):
    """Whether any of it opens a turn. None if the detector took none of it for speech."""
    settings = Settings()
    turn, endpointer, due, outcome = TurnState(settings.listen), Endpointer(settings), {}, None
    turn.speakers = "same"
    for gesture in Gesture.HOLD, Gesture.RELEASE:
        turn.on_gesture(gesture, 0)
    turn.finish(0)
    detector.reset()
    for number in range(1, len(samples) // FRAME + 1):
        pcm, at = samples[(number - 1) * FRAME : number * FRAME].tobytes(), number * FRAME_S
        endpointer.hear(detector(pcm), at)
        speech = endpointer.speech, endpointer.began_at
        frame = AudioFrame(pcm, at, False, *speech, pausing=endpointer.pausing)
        commands = turn.on_speaker(*due.pop(number), at) if number in due else []
        for command in [*commands, *turn.on_audio(frame, speaking=False)]:
            if isinstance(command, BeginTurn):
                return True
            if command is Earcon.IGNORED:
                outcome = False
            if isinstance(command, CheckSpeaker):
                held = samples[
                    max(0, round((command.since - LEAD_IN_S) * media.RATE)) : number * FRAME
                ]
                due[number + 2] = command, voiceprint.embed(model, held.tobytes()).match([known])
    return outcome
