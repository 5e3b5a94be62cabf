"""Running `Devices` for a test, and the sounds to try it with."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import numpy as np

from earsight.config.settings import DeviceSettings
from earsight.devices.manager import Devices, choose_devices
from earsight.events import Bus, Pressed
from earsight.problems import Problems


@asynccontextmanager
async def running(chosen=None, **settings):
    """With no `chosen`, the devices are those that the settings name, and no others."""
    settings = DeviceSettings(**{"mic": "none", "speaker": "none", "camera": "none"} | settings)
    bus, said, gestures = Bus(), [], []
    problems = Problems(bus)
    chosen = choose_devices(settings) if chosen is None else chosen
    devices = Devices(chosen, settings, problems, bus, said.append)

    def on_event(event):
        if isinstance(event, Pressed):
            gestures.append(event.gesture)

    async with in_background(devices.run()):
        await devices.settled()
        with bus.subscribed(on_event):
            yield SimpleNamespace(
                mic=devices.mic,
                speaker=devices.speaker,
                frames=devices.camera,
                set_private=devices.set_private,
                heartbeat=devices.heartbeat,
                bus=bus,
                said=said,
                gestures=gestures,
                problems=lambda: {problem.part: problem.message for problem in problems.current},
            )


@asynccontextmanager
async def in_background(work):
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()


@asynccontextmanager
async def listening(mic, seconds=0.032):
    heard = bytearray()

    async def listen():
        while True:
            heard.extend(await mic.read(seconds))

    async with in_background(listen()):
        yield heard


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


def now():
    return asyncio.get_running_loop().time()


def tone(hertz, seconds, rate):
    phase = 2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate
    return (8000 * np.sin(phase)).astype("<i2").tobytes()


def seconds_of(hertz, pcm, rate):
    """For how long that tone sounds in `pcm`."""
    size = rate // 50
    samples = np.frombuffer(bytes(pcm[: len(pcm) // (2 * size) * 2 * size]), "<i2")
    probe = np.exp(2j * np.pi * hertz * np.arange(size) / rate)
    return np.sum(np.abs(samples.reshape(-1, size) @ probe) / size > 1000) / 50
