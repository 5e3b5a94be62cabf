"""Tries the microphone, speaker, camera and button for real, for `earsight doctor`."""

import asyncio
import math

import numpy as np

from earsight.devices.camera import CameraProxy
from earsight.devices.mic import MicProxy
from earsight.devices.peripherals import ButtonsProxy
from earsight.devices.speaker import SpeakerProxy
from earsight.problems import Finding
from earsight_drivers.pictures import decode, open_picture
from earsight_drivers.stall import STALL_S
from earsight_drivers.types import SPEAKER_RATE, DeviceError

LISTEN_S = 3
SETTLE_S = STALL_S + 0.5
"""Long enough for a speaker that takes no audio to be found out."""
BEEP_S = 0.4
BEEP_STEPS = 10
TAP_S = 8


async def listen(mic: MicProxy) -> str:
    with mic.overheard() as heard:
        await asyncio.sleep(LISTEN_S)
    peak = int(np.abs(np.frombuffer(heard, "<i2").astype(int)).max(initial=0))
    if not peak:
        raise DeviceError(
            f"The microphone gave only silence for {LISTEN_S} seconds.",
            "Speak while it is tried, and check that it is not muted.",
        )
    return f"its loudest sound was at {20 * math.log10(peak / 32768):.0f} dB of full scale"


async def beep(speaker: SpeakerProxy) -> str:
    moments = np.arange(round(BEEP_S * SPEAKER_RATE)) / SPEAKER_RATE
    tone = 5000 * np.sin(2 * np.pi * 660 * moments) * np.hanning(len(moments))
    for piece in np.array_split(tone.astype("<i2"), BEEP_STEPS):
        speaker.write(piece.tobytes())
        await asyncio.sleep(BEEP_S / BEEP_STEPS)
    await asyncio.sleep(SETTLE_S)
    return "it took a beep; check that you heard it"


async def tap(buttons: ButtonsProxy) -> Finding:
    """No tap is no failure, since nobody may have been there to give one."""
    if not buttons.connected:
        return Finding("button", None, "none is connected")
    try:
        await asyncio.wait_for(buttons.take_tap(), TAP_S)
    except TimeoutError:
        fix = (
            "If you did tap, it cannot reach earsight: many headsets take the open microphone for "
            "a call, and send no media key. Use the wake word, and approve with `earsight approve`."
        )
        return Finding("button", None, f"no tap arrived within {TAP_S} s of the beep", fix)
    return Finding("button", True, "a tap arrived")


async def shoot(camera: CameraProxy) -> str:
    return await asyncio.to_thread(_describe, (await camera.capture()).data)


def _describe(data: bytes) -> str:
    try:
        picture = open_picture(data)
        size = "{}x{}".format(*picture.size)
        decode(picture, 64)
    except ValueError as error:
        raise DeviceError(f"The camera is of no use: {error}.", "Restart it.") from None
    return f"it gave a picture of {size}"
