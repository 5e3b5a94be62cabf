"""Real drivers in the daemon, and ways to know a sound or a picture again after a codec."""

import io
from contextlib import asynccontextmanager

import numpy as np
from PIL import Image, ImageOps

from earsight.config.settings import DeviceSettings
from earsight.devices.manager import choose_devices
from tests.fakes.glasses import Glasses
from tests.support import devices as rig
from tests.support import media
from tests.support.shared import recording


class Room(Glasses):
    """What the fake glasses hear and see. The daemon reaches it through their driver."""

    parts = None


@asynccontextmanager
async def worn(wear, room, *assignments, **devices):
    room.parts = choose_devices(DeviceSettings(**devices))
    more = [f"devices.{part}={name}" for part, name in devices.items()]
    async with wear(*assignments, *more, glasses=room) as wearer:
        yield wearer


def running(glasses, **more):
    return rig.running(glasses=glasses, **{"mic": None, "speaker": None, "camera": None} | more)


def recorded_question():
    """The wake word and a sentence, both from real people."""
    wake = media.trimmed(media.read(recording("media/wake/okay_nabu-1.wav")))
    words = media.trimmed(media.read(recording("media/speech/arctic-aew-a0001.wav")))
    return np.concatenate([wake, media.silence(0.12), words]), words


def likeness(pcm, samples, rate=16_000):
    """From 0 to 1: how well the loudness of `samples`, 10 ms at a time, is found in `pcm`."""

    def contour(sound, size):
        return np.abs(sound[: len(sound) // size * size].astype(float)).reshape(-1, size).mean(1)

    def best(sound):
        heard = contour(sound, step)
        if len(heard) < len(wanted):
            return 0
        windows = np.lib.stride_tricks.sliding_window_view(heard, len(wanted))
        return max(np.corrcoef(window, wanted)[0, 1] for window in windows if window.any())

    step, wanted = rate // 100, contour(samples, 160)
    # Where the steps happen to fall must not decide the score.
    return max(best(np.frombuffer(bytes(pcm), "<i2")[at:]) for at in range(0, step, step // 5))


def same_picture(jpeg, view):
    """Seen the right way up."""
    a, b = (ImageOps.exif_transpose(Image.open(io.BytesIO(data))) for data in (jpeg, view))
    small = [np.asarray(each.resize((64, 64)), float) for each in (a, b)]
    return (a.width > a.height) == (b.width > b.height) and np.abs(small[0] - small[1]).max() < 30
