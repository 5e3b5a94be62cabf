import asyncio
from contextlib import asynccontextmanager

import pytest

from earsight.audio.echo import EchoControl
from earsight.audio.input import AudioInput
from earsight.audio.vad import Speech
from earsight.config.settings import Settings
from tests.fakes.glasses import Glasses
from tests.support import media
from tests.support.devices import in_background, now, running

pytestmark = pytest.mark.fast_clock


@asynccontextmanager
async def gathered(frames):
    got = []

    async def gather():
        async for frame in frames:
            got.append(frame)

    async with in_background(gather()):
        yield got


@pytest.fixture
async def room():
    glasses = Glasses()
    async with running(glasses.parts) as devices:
        audio = AudioInput(devices.mic, devices.speaker, EchoControl(), Settings())
        async with gathered(audio.frames()) as for_scheduler:
            yield glasses, audio, for_scheduler


async def test_each_subscriber_hears_everything_and_their_speech_opens_no_turn(room):
    glasses, audio, for_scheduler = room
    words = media.speech("Is the oven hot yet?")
    with audio.subscribe(speech=True) as first, audio.subscribe() as second:
        async with gathered(first) as early:
            await asyncio.sleep(glasses.sound(words) - now() + 2)
        async with gathered(second) as late:
            await asyncio.sleep(0.01)
    for frames in early, late:
        assert media.holds(b"".join(frame.pcm for frame in frames), words)
    assert Speech.SURE in {frame.speech for frame in early}
    assert {frame.speech for frame in for_scheduler} == {Speech.NONE}


async def test_privacy_cuts_a_subscriber_off_even_from_its_backlog(room):
    _, audio, _ = room
    with audio.subscribe() as subscription:
        await asyncio.sleep(2)
        audio.set_private(True)
        async with gathered(subscription) as frames:
            await asyncio.sleep(2)
            assert frames == []
            audio.set_private(False)
            await asyncio.sleep(1)
            assert frames
