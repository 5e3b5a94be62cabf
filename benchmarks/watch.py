"""The `watch` mode on video from glasses, in which a lamp turns green at a known moment.

The fake model goes by the pixels, takes 1.5 s and is never wrong. Streaming gets the same video at
one frame a second, with no audio, and is asked only once, at that very moment: its least cost.
"""

import asyncio
import random
from collections import Counter

import cv2

from benchmarks.rig import Figure, fake_gemini, rounded
from benchmarks.scenes import video
from earsight.config.settings import Settings
from earsight.events import Transcript, Usage
from earsight.gemini.live import Setup
from earsight.gemini.live.client import GeminiLive
from earsight_drivers.types import Frame
from tests.fakes.glasses import Glasses, now
from tests.fakes.watcher import watches_the_lamp, with_lamp
from tests.support.fast_clock import FastClockLoop
from tests.support.modes import start
from tests.support.wearer import until, wearing

LOOP = FastClockLoop
ABOUT = "when the lamp goes green"
RUNS = 10


class Lamp(Glasses):
    green_at = float("inf")

    async def capture(self):
        """A third of all moments are blurred."""
        tick = int(now() * 10)
        pixels = video()[tick % len(video())]
        if random.Random(tick // 3).random() < 1 / 3:
            pixels = cv2.blur(pixels, (17, 3))
        return Frame(with_lamp(pixels, green=now() >= self.green_at), now())


async def run():
    moments = [random.Random(number).uniform(60, 240) for number in range(RUNS)]
    delays, ours, theirs = [], Counter(), Counter()
    for after_s in moments:
        delay_s, usage = await watched(after_s)
        delays.append(delay_s)
        ours.update(totals(usage))
        theirs.update(totals(await streamed(after_s)))

    def beside(name, key):
        a_minute = [rounded(total[key] * 60 / sum(moments)) for total in (ours, theirs)]
        note = "({} a minute, against {})".format(*a_minute)
        return Figure(name, ours[key] / theirs[key], "of streaming's", note=note)

    note = f"(worst of {RUNS}; mean {rounded(sum(delays) / RUNS)})"
    return [
        Figure("Watch: from the moment until it is told", max(delays), "s", 15, note),
        beside("Watch: tokens billed", "tokens"),
        beside("Watch: estimated dollars", "usd"),
    ]


def totals(usage):
    tokens = sum(each.input_tokens + each.output_tokens for each in usage)
    return {"tokens": tokens, "usd": sum(each.usd for each in usage)}


async def watched(after_s):
    async with fake_gemini() as (folder, gemini):
        gemini.interactions.otherwise = watches_the_lamp
        async with wearing(folder / "home", "listen.mode=push", glasses=Lamp()) as wearer:
            await start(wearer, "watch", ABOUT)
            wearer.glasses.green_at = green_at = now() + after_s
            await until(lambda: wearer.told[-1].startswith("I see it now"), after_s + 60)
    told_at = wearer.when(Transcript("device", wearer.told[-1]))
    assert told_at > green_at
    return told_at - green_at, wearer.seen(Usage)


async def streamed(seconds):
    glasses, setup = Lamp(), Setup(f"Say {ABOUT}.", [], server_turns=True)
    async with fake_gemini() as (_, gemini), GeminiLive(Settings()).connect(setup) as link:
        gemini.frame_gap_s = 0.9
        for _ in range(round(seconds)):
            await link.send_frame((await glasses.capture()).data)
            await asyncio.sleep(1)
        await link.send_text("Now?")
        async for event in link.events():
            if isinstance(event, Usage):
                return [event]
    raise AssertionError("no usage was reported")
