"""What asking early saves and risks, on recorded people, beside VisionClaw's open connection.

`ORDERS` names `data/speech/clean` of Picovoice's speech-to-intent-benchmark: coffee orders, of
which every fourth is spoken. Without it, the shared recordings are. The fake answers each turn
with a word and a call. It runs on the fast clock.
"""

import asyncio
import os
import statistics
from pathlib import Path

import numpy as np

from benchmarks import visionclaw
from benchmarks.rig import Figure, fake_gemini, median_ms, recorded
from benchmarks.scenes import spoken_span
from earsight.events import Usage
from tests.fakes.glasses import Glasses, now
from tests.fakes.live import says
from tests.support import media
from tests.support.fast_clock import FastClockLoop
from tests.support.wearer import wearing

LOOP = FastClockLoop
SETTLE_S = 3


async def run():
    questions = recordings()
    ours, never = await ask(questions), await ask(questions, "listen.ask_early=false")
    theirs = await first_sounds_of_a(questions)
    paused = [each["turns"] > plain["turns"] for each, plain in zip(ours, never, strict=True)]
    figures = []
    for name, wanted in ("fluent", False), ("with an inner pause", True):
        group = [number for number, pauses in enumerate(paused) if pauses == wanted]
        to_end = [ours[number]["to end"] for number in group]
        mine = statistics.median(ours[number]["to sound"] for number in group) * 1000
        a = statistics.median(theirs[number] for number in group) * 1000
        figures += [
            median_ms(f"Last word to `activityEnd`, {name}", to_end, 280),
            Figure(
                f"First sound, {name}",
                mine - a,
                "ms later than fixed-rate",
                -200,
                f"({mine:.0f}, {a:.0f})",
            ),
        ]
    hesitant = [question for question, pauses in zip(questions, paused, strict=True) if pauses]
    often = await ask(hesitant)
    return [
        *figures,
        median_ms("Last word to `activityEnd`, never early", [each["to end"] for each in never]),
        counted("Questions split", "split", ours, never),
        counted("Effects doubled or lost", "wrong effects", ours, never),
        Figure("Dollars", total("usd", ours) / total("usd", never), "of never asking early"),
        Figure(
            "Requests, when every question has a pause",
            total("turns", often) / len(often),
            "a question",
        ),
    ]


def total(key, outcomes):
    return sum(each[key] for each in outcomes)


def counted(name, key, ours, never):
    note = f"of {len(ours)} ({total(key, never)} if never early)"
    return Figure(name, total(key, ours), "", 0, note)


def recordings():
    orders = os.environ.get("ORDERS")
    paths = sorted(Path(orders or recorded("media/speech")).glob("*.wav"))[:: 4 if orders else 1]
    return [samples[slice(*spoken_span(samples, 30))] for samples in map(media.read, paths)]


async def speak(glasses, samples):
    """Gives the moment of the last word, and the time from it to the next sound of a reply."""
    last_word = glasses.sound(samples)
    await asyncio.sleep(last_word + SETTLE_S - now())
    return last_word, next((at for at, _ in glasses.writes if at > last_word), np.inf) - last_word


async def ask(questions, *settings):
    async def answers_and_acts(turn):
        await turn.speak("Yes.", 0.3)
        await turn.call("add_to_list", {"list": name, "item": f"{len(turn.audio)} bytes"})
        await turn.say("Done.", 0.3)

    outcomes, settings = [], ("listen.mode=open", "listen.max_follow_ups=1000", *settings)
    async with fake_gemini() as (folder, gemini), wearing(folder, *settings) as wearer:
        gemini.otherwise, gemini.setup_delay_s = answers_and_acts, 0.3
        for number, samples in enumerate(questions):
            name, turns, bills = f"list{number // 20}", len(gemini.turns), len(wearer.seen(Usage))
            results = len(gemini.responses)
            last_word, to_sound = await speak(wearer.glasses, samples)
            outcomes.append(
                {
                    "to end": gemini.turns[-1].ended_at - last_word,
                    "to sound": to_sound,
                    "turns": len(gemini.turns) - turns,
                    "split": not media.holds(gemini.turns[-1].audio, samples),
                    "wrong effects": len(gemini.responses) - results != 1,
                    "usd": sum(usage.usd for usage in wearer.seen(Usage)[bills:]),
                }
            )
    return outcomes


async def first_sounds_of_a(questions):
    async with fake_gemini() as (_, gemini):
        gemini.otherwise, gemini.speech_detector = says("Yes.", 0.3), visionclaw.silero
        gemini.frame_gap_s = 0.9
        async with visionclaw.streaming(visionclaw.FIXED_RATE, glasses := Glasses()):
            return [(await speak(glasses, samples))[1] for samples in questions]
