"""Tries the microphone, the speaker and the camera with real data, for `earsight doctor`."""

import asyncio
import math

import numpy as np

from earsight.devices.camera import CameraSocket
from earsight.devices.mic import MicSocket
from earsight.devices.speaker import SpeakerSocket
from earsight_drivers.backlog import STALL_S
from earsight_drivers.pictures import decode, open_picture
from earsight_drivers.types import SPEAKER_RATE, DeviceError

LISTEN_S = 3
SETTLE_S = STALL_S + 0.5
"""Long enough for a speaker that takes no sound to be found out."""
BEEP_S = 0.4
BEEP_STEPS = 10


async def listen(mic: MicSocket) -> str:
    with mic.overheard() as heard:
        await asyncio.sleep(LISTEN_S)
    peak = int(np.abs(np.frombuffer(heard, "<i2").astype(int)).max(initial=0))
    if not peak:
        raise DeviceError(
            f"The microphone gave only silence for {LISTEN_S} seconds.",
            "Speak while it is tried, and check that it is not muted.",
        )
    return f"its loudest sound was at {20 * math.log10(peak / 32768):.0f} dB of full scale"


async def beep(speaker: SpeakerSocket) -> str:
    moments = np.arange(round(BEEP_S * SPEAKER_RATE)) / SPEAKER_RATE
    tone = 5000 * np.sin(2 * np.pi * 660 * moments) * np.hanning(len(moments))
    for piece in np.array_split(tone.astype("<i2"), BEEP_STEPS):
        speaker.write(piece.tobytes())
        await asyncio.sleep(BEEP_S / BEEP_STEPS)
    await asyncio.sleep(SETTLE_S)
    return "it took a beep; check that you heard it"


async def shoot(camera: CameraSocket) -> str:
    return await asyncio.to_thread(_describe, (await camera.capture()).data)


def _describe(data: bytes) -> str:
    try:
        picture = open_picture(data)
        size = "{}x{}".format(*picture.size)
        decode(picture, 64)
    except ValueError as error:
        raise DeviceError(f"The camera is of no use: {error}.", "Restart it.") from None
    return f"it gave a picture of {size}"
