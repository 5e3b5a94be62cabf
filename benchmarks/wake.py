"""Wake words missed in noise, and other speech taken for one.

`WAKE_WORDS` may name the `audio` folder of Picovoice's wake-word-benchmark, which has many people
saying "Alexa" and five other words.
"""

import os
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.rig import Figure, recorded
from benchmarks.scenes import NOISES, clip
from earsight.audio.wake_word import WakeWord
from tests.support import media

ALL_NOISES = (*NOISES, "coffee-shop")


async def run():
    crowd = [Path(folder) for folder in [os.environ.get("WAKE_WORDS")] if folder]
    takes = [clip(f"wake/okay_nabu-{take}", 1200) for take in (1, 2)]
    figures = []
    for snr_db in 15, 10, 5:
        places = product(takes, ALL_NOISES, np.arange(0.2, 7, 0.7))
        calls = (in_noise(take, noise, snr_db, from_s) for take, noise, from_s in places)
        figures.append(missed("okay_nabu", snr_db, calls))
        figures += [missed("alexa", snr_db, clips_in(each / "alexa", snr_db)) for each in crowd]
    others = (pcm for folder in (recorded("media"), *crowd) for pcm in clips_in(folder, 15))
    woke, sizes = zip(*((wakes("okay_nabu", pcm), len(pcm)) for pcm in others), strict=True)
    note = f"in {len(woke)} clips, {sum(sizes) / 2 / media.RATE / 60:.0f} min"
    return [*figures, Figure("False wakes of `okay_nabu`", sum(woke), "", note=note)]


def missed(name, snr_db, calls):
    woke = [wakes(name, pcm) for pcm in calls]
    return Figure(f"`{name}` missed at {snr_db} dB", woke.count(False), "", note=f"of {len(woke)}")


def clips_in(folder, snr_db):
    for number, path in enumerate(sorted(folder.rglob("*"))):
        if path.suffix in (".wav", ".flac") and "nabu" not in path.name:
            with suppress(soundfile.SoundFileError):  # some of the crowd's files are damaged
                samples, noise = media.read(path), ALL_NOISES[number % len(ALL_NOISES)]
                yield in_noise(samples * (1200 / samples.std()), noise, snr_db, number * 0.37)


def in_noise(samples, noise, snr_db, from_s):
    padded = np.pad(samples.astype(float), (media.RATE, media.RATE // 2))
    din = np.roll(clip(f"noise/{noise}", 2000 / 10 ** (snr_db / 20)), -int(from_s * media.RATE))
    return (padded + np.resize(din, len(padded))).clip(-32768, 32767).astype("<i2").tobytes()


def wakes(name, pcm):
    frames = (pcm[at : at + 1024] for at in range(0, len(pcm) - 1023, 1024))
    return any(map(WakeWord(name).heard_in, frames))
