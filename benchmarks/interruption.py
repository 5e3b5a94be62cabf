"""How soon recorded people silence an answer, early and late in it, and whether all is heard.

On the fast clock, so the figures leave out the host's own time.
"""

import asyncio

import numpy as np

from benchmarks.rig import Figure, fake_gemini, recorded
from benchmarks.scenes import spoken_span
from tests.fakes.glasses import Glasses, now
from tests.fakes.live import says
from tests.support import media
from tests.support.fast_clock import FastClockLoop
from tests.support.wearer import QUESTION, wearing

LOOP = FastClockLoop
CASES = {  # seconds into the answer, the speech's level in dBFS, the microphone's DC offset
    "2 s in": (2, None, 0),
    "7 s in": (7, None, 0),
    "20 s in": (20, None, 0),
    "7 s in, at -40 dB": (7, -40, 0),
    "7 s in, at -26 dB with a DC offset": (7, -26, 2000),
}
LEAD_IN = media.RATE // 10  # a recording's own breaths and clicks would pause the answer too soon


async def run():
    figures, lost, clips = [], 0, sorted(recorded("media/speech").glob("*.wav"))
    for name, (into_s, level_db, offset) in CASES.items():
        glasses, waits = Glasses(offset=offset), []
        async with (
            fake_gemini() as (folder, gemini),
            wearing(folder, "listen.mode=open", "camera.send=request", glasses=glasses) as wearer,
        ):
            for path in clips:
                gemini.script.append(says("A long story.", into_s + 2))
                await wearer.say(QUESTION)
                await wearer.reaches("speaking")
                await asyncio.sleep(into_s)
                wait_s, first_syllable = await interrupt(wearer, at_level(path, level_db))
                waits.append(wait_s * 1000)
                heard = [np.frombuffer(turn.audio, "<i2") - offset for turn in gemini.turns[1:]]
                lost += not any(media.holds(each.tobytes(), first_syllable) for each in heard)
                await wearer.press("tap")
                await asyncio.sleep(1)
                gemini.forget()
        note = f"(90th percentile of {len(waits)}; median {np.median(waits):.0f}, "
        note += f"worst {max(waits):.0f})"
        figures.append(
            Figure(f"First word to silence, {name}", np.percentile(waits, 90), "ms", 150, note)
        )
    return [*figures, Figure("First syllables lost", lost, "", 0, f"of {len(CASES) * len(clips)}")]


def at_level(path, level_db):
    samples = media.read(path)
    gain = 1 if level_db is None else 32768 * 10 ** (level_db / 20) / samples.std()
    return (samples * gain).astype(np.int16)


async def interrupt(wearer, samples):
    """Gives the time from the first word until the answer's last sound, and that word's start."""
    first, last = spoken_span(samples)
    start = max(0, first - LEAD_IN)
    first_word = now() + (first - start) / media.RATE
    wearer.glasses.sound(samples[start:last])
    await asyncio.sleep(first_word + 0.7 - now())  # no new answer can have begun by then
    at, pcm = wearer.glasses.writes[-1]
    await asyncio.sleep(first_word + (last - first) / media.RATE + 1 - now())
    return at + len(pcm) / 48_000 - first_word, samples[max(0, first - LEAD_IN // 2) :][:4000]
