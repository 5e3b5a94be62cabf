"""A wearer's day on the fast clock: what it costs, and how much of it arrives, beside VisionClaw.

Ten conversations, 28 minutes in all, of four evenly spaced questions with six-second answers.
A missed wake word loses its words and its label, and saves nothing: costs are compared for each
question answered.
"""

import asyncio
import re
import subprocess
from collections import Counter
from functools import cache
from statistics import mean

import cv2
import numpy as np

from benchmarks import visionclaw
from benchmarks.rig import Figure, fake_gemini, rounded
from benchmarks.scenes import CONVERSATION_S, Scene
from benchmarks.wake import wakes
from earsight.config.settings import OfflineSettings
from earsight.events import Usage
from earsight.speech.recognizer import recognize
from earsight.worker.models import RECOGNITION
from tests.fakes.live import says
from tests.support.fast_clock import FastClockLoop
from tests.support.wearer import wearing

LOOP = FastClockLoop
CONVERSATIONS = 10
SETTINGS = {"earsight": (), "with camera.always": ("camera.always=true",)}
POLICIES = {"fixed-rate": visionclaw.FIXED_RATE, "adaptive": visionclaw.ADAPTIVE}
REPLY = "That is a jar of dried herbs, and the label says that it keeps until the end of May."


async def run():
    totals = {name: Counter() for name in (*SETTINGS, *POLICIES)}
    for number in range(CONVERSATIONS):
        for name, total in totals.items():
            total.update(await converse(name, Scene(number)))
    ours = totals["earsight"]

    def each(total, key):
        return total[key] / (total["labels"] - total["missed"])

    def ratio(name, key, theirs, at_most, scale=1):
        values = ", ".join(
            f"{who} {rounded(each(total, key) / scale)} ({rounded(total[key] / scale)} in all)"
            for who, total in totals.items()
        )
        share = each(ours, key) / each(totals[theirs], key)
        return Figure(f"{name} an answer", share, f"of {theirs}'s", at_most, f"({values})")

    def losses(name, key, out_of):
        values = ", ".join(f"{who} {rounded(total[key])}" for who, total in totals.items())
        note = f"of {ours[out_of]} ({values})"
        return Figure(name, ours[key], "", totals["fixed-rate"][key], note)

    leanest = min(POLICIES, key=lambda name: totals[name]["bytes"])
    return [
        ratio("Input tokens", "tokens", "fixed-rate", 1 / 8),
        ratio("Input tokens", "tokens", "adaptive", 1 / 3),
        ratio("Dollars", "usd", "adaptive", 0.25),
        ratio("MB uploaded", "bytes", leanest, 0.1, 1e6),
        losses("Questions that never arrived", "missed", "labels"),
        Figure("Of those, calls that the wake word model misses by itself", ours["unheard"], ""),
        losses("Word errors in the sound that arrived", "word errors", "words"),
        losses("Labels that no frame let be read", "unread", "labels"),
    ]


async def converse(name, scene):
    async with fake_gemini() as (folder, gemini):
        gemini.otherwise, gemini.speech_detector = says(REPLY, 6), visionclaw.silero
        gemini.frame_gap_s = 0.9
        if name in SETTINGS:
            async with wearing(folder / "home", *SETTINGS[name], glasses=scene) as wearer:
                scene.begin()
                await asyncio.sleep(CONVERSATION_S)
            usage = wearer.seen(Usage)
        else:
            scene.begin()
            policy = POLICIES[name]
            async with visionclaw.streaming(policy, scene, scene.speaking) as usage:
                await asyncio.sleep(CONVERSATION_S)
    total = Counter(
        tokens=sum(turn.input_tokens for turn in usage),
        usd=sum(turn.usd for turn in usage),
        bytes=gemini.bytes_received + sum(len(str(setup)) for _, setup in gemini.connects),
    )
    for asked in scene.asked:
        total.update(score := arrived(asked, scene.began, gemini))
        total["unheard"] += score["missed"] and not wakes("okay_nabu", asked.call)
    return total


def arrived(asked, began, gemini):
    """Score the turns that ended with the question, and the frames from about its time."""
    begins, ends = began + asked.begins_s, began + asked.ends_s
    audio = b""
    for turn in gemini.turns:
        if begins + 0.5 < turn.ended_at < ends + 3:
            # A streamed turn holds all the noise since the last, which need not be recognised.
            audio += turn.audio[-int((turn.ended_at - begins + 0.3) * 16_000) * 2 :]
    frames = [jpeg for at, jpeg in gemini.pictures if begins - 3 < at < ends + 1]
    return {
        "words": len(asked.words.split()),
        "word errors": mean(word_errors(asked.words.split(), heard) for heard in hearings(audio)),
        "labels": 1,
        "missed": not audio,
        "unread": not any(asked.label in text_in(jpeg) for jpeg in frames),
    }


@cache
def hearings(audio):
    """A shift of a few milliseconds changes what the recogniser hears, so it listens five times."""
    model = RECOGNITION.find(OfflineSettings())
    guesses = [recognize(model, bytes(shift) + audio, ())[:1] for shift in range(0, 800, 160)]
    texts = [" ".join(guess.text for guess in best).lower() for best in guesses]
    return [
        re.findall(r"[a-z']+", text.replace("10", "ten").replace("4", "four")) for text in texts
    ]


def word_errors(said, heard):
    """The edit distance. Words before the question are free, since they are the wake word."""
    row = [0] * (len(heard) + 1)
    for word in said:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


@cache
def text_in(jpeg):
    """The reader is shown where the label is, at one size for every client."""
    grey = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    label = cv2.resize(grey, (720, 1280), interpolation=cv2.INTER_CUBIC)[570:710, 50:670]
    png = cv2.imencode(".png", label)[1].tobytes()
    done = subprocess.run(["tesseract", "-", "-", "--psm", "7"], input=png, capture_output=True)
    return done.stdout.decode()
