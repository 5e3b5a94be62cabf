"""From the last word to the first sound of the reply, beside policy A on its open connection.

The model's delay is fixed, and the fake ends A's turns with earsight's own speech detector.
"""

import asyncio
import statistics

from benchmarks import visionclaw
from benchmarks.latency import spoken
from benchmarks.rig import Figure, fake_gemini
from tests.fakes.glasses import Glasses, now
from tests.fakes.live import says
from tests.support.wearer import until, wearing

ROUNDS = 8


async def wait_ms(glasses, number):
    await asyncio.sleep(0.3 + number * 0.013)  # at every phase of the microphone's blocks
    await asyncio.sleep((last_word := glasses.sound(spoken(number))) - now())
    await until(lambda: glasses.writes and glasses.writes[-1][0] > last_word)
    first_sound = next(at for at, _ in glasses.writes if at > last_word)
    await asyncio.sleep(1.2)
    return (first_sound - last_word) * 1000


async def run():
    async with fake_gemini() as (folder, gemini):
        gemini.otherwise, gemini.speech_detector = says("Yes.", 0.5), visionclaw.silero
        gemini.setup_delay_s, gemini.frame_gap_s = 0.3, 0.5
        waits = {"from asleep": [], "awake": []}
        async with wearing(folder / "home", "listen.follow_up_s=2") as wearer:
            for number in range(ROUNDS):
                await wearer.say("Okay Nabu")
                for measured in waits.values():
                    measured.append(await wait_ms(wearer.glasses, number))
                await wearer.reaches("asleep")
        async with visionclaw.streaming(visionclaw.A, glasses := Glasses()):
            theirs = statistics.median([await wait_ms(glasses, n) for n in range(ROUNDS)])
    return [
        Figure(
            f"Last word to first sound, {state}",
            statistics.median(ours) - theirs,
            "ms later than A",
            50,
            f"({statistics.median(ours):.0f} and {theirs:.0f}, with a model delay of 500)",
        )
        for state, ours in waits.items()
    ]
