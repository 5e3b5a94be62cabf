import asyncio
import threading
from contextlib import asynccontextmanager
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.config.settings import CameraSettings
from earsight.events import TextShown
from earsight.types import NoPicture
from earsight.vision.frames import FrameSelector
from earsight.worker.process import Worker
from earsight_drivers.sound_files import FileMic
from earsight_drivers.threads import own_thread
from earsight_drivers.types import DeviceError, Frame, Gesture, Parts
from tests.fakes.cameras import picture
from tests.support.devices import in_background, listening, now, running, until
from tests.support.fast_clock import FastClockLoop

pytestmark = pytest.mark.fast_clock

SPEECH = b"\x11\x22"
ALL = ("mic", "speaker", "camera", "buttons", "display")


class Glasses:
    """Every part in memory, on one link."""

    gated = worn = False
    lead_s = 0.1
    delay_s = 0
    columns, rows, spell = 20, 4, str

    def __init__(self, parts=ALL):
        self.parts = parts
        self.here = True
        self.camera_fault = self.speaker_fault = None
        self.connections = self.open = 0
        self.sound, self.played, self.shown, self.shots = bytearray(), bytearray(), [], []
        self.arrived = asyncio.Event()
        self.pressed = asyncio.Queue()

    def serving(self, *parts):
        return dict.fromkeys(parts or ALL, self)

    @asynccontextmanager
    async def connect(self):
        if not self.here:
            raise DeviceError("Out of range.", "Come closer.")
        self.connections += 1
        self.open += 1
        try:
            yield Parts(**dict.fromkeys(self.parts, self), watch=self.watch)
        finally:
            self.open -= 1

    async def watch(self):
        await until(lambda: not self.here, None)
        raise DeviceError("Out of range.", "Come closer.")

    async def send(self, seconds, burst_s=0.02, sample=SPEECH):
        for _ in range(round(seconds / burst_s)):
            await asyncio.sleep(burst_s)
            self.sound += sample * round(burst_s * 16_000)
            self.arrived.set()

    async def read(self, seconds):
        while len(self.sound) < seconds * 32_000:
            self.arrived.clear()
            await self.arrived.wait()
        pcm, self.sound = bytes(self.sound), bytearray()
        return pcm

    def write(self, pcm):
        if self.speaker_fault:
            raise self.speaker_fault
        self.played += pcm

    def flush(self):
        self.played.clear()

    async def capture(self):
        self.shots.append(now())
        if self.camera_fault == "hang":
            await asyncio.Future()
        if self.camera_fault:
            raise self.camera_fault
        return Frame(picture(), now())

    async def next_gesture(self):
        return await self.pressed.get()

    async def show(self, text):
        await asyncio.sleep(1)
        self.shown.append(text)


async def test_with_no_devices_there_is_silence_and_no_problem():
    async with running({}) as rig, listening(rig.mic) as heard:
        rig.speaker.write(SPEECH)
        await asyncio.sleep(60)
        with pytest.raises(NoPicture, match="no camera"):
            await rig.frames.capture()
        assert len(heard) / 32_000 == pytest.approx(60, abs=0.1) and not any(heard)
        assert not (rig.speaker.away or rig.problems() or rig.said)


async def test_one_link_serves_every_part_and_is_closed_at_the_end():
    glasses = Glasses()
    async with running(glasses.serving()) as rig, listening(rig.mic) as heard:
        rig.speaker.write(SPEECH)
        glasses.pressed.put_nowait(Gesture.TAP)
        for text in ("one", "two", "three"):
            rig.bus.publish(TextShown(text))
            await asyncio.sleep(0.7)
        await glasses.send(3)
        assert (await rig.frames.capture()).data == picture()
        assert SPEECH * 40_000 in heard and glasses.played == SPEECH
        assert (rig.gestures, glasses.shown) == ([Gesture.TAP], ["", "\ntwo", "\nthree"])
    assert (glasses.connections, glasses.open) == (1, 0)


async def test_an_outage_is_announced_once_and_clears_when_each_part_works():
    glasses = Glasses()
    async with running(glasses.serving("mic", "camera")) as rig, listening(rig.mic) as heard:
        glasses.here = False
        await asyncio.sleep(100)
        assert rig.problems() == {"mic": "Out of range.", "camera": "Out of range."}
        assert len(heard) / 32_000 == pytest.approx(100, abs=0.1)
        glasses.here = True
        await until(lambda: glasses.open, 6)
        assert list(rig.problems()) == ["mic"]  # connected is not yet heard
        await glasses.send(1)
        assert not rig.problems()
        assert [a.text for a in rig.said] == ["The microphone and camera are not working."]


async def test_flapping_is_one_outage_but_a_later_failure_is_another():
    glasses = Glasses()
    async with running(glasses.serving("speaker")) as rig:
        for steady_s in (10, 10, 10, 100, 0):
            assert len(rig.said) <= 1
            glasses.here = False
            await until(lambda: rig.speaker.away)
            glasses.here = True
            await rig.speaker.wait_until_back()
            await asyncio.sleep(steady_s)
        assert len(rig.said) == 2 and not rig.problems()


@pytest.mark.parametrize(("sample", "words"), [(b"", "stopped sending"), (b"\0\0", "only silence")])
async def test_a_microphone_that_hangs_or_sends_zeros_is_reported_and_reopened(sample, words):
    glasses = Glasses()
    async with running(glasses.serving("mic")) as rig, listening(rig.mic):
        await glasses.send(60, sample=sample)
        assert words in rig.problems()["mic"] and glasses.connections > 1
        await glasses.send(6)
        assert not rig.problems() and len(rig.said) == 1


@pytest.mark.parametrize("sample", [b"", b"\0\0"])
async def test_a_gated_microphone_may_be_silent(sample):
    glasses = Glasses()
    async with running(glasses.serving("mic"), mic_gated=True) as rig, listening(rig.mic) as heard:
        await glasses.send(60, sample=sample)
        assert not rig.said and glasses.connections == 1
        assert len(heard) / 32_000 == pytest.approx(60, abs=0.1)


async def test_silence_left_out_after_speech_arrives_in_time_to_end_the_turn():
    glasses = Glasses()
    async with running(glasses.serving("mic"), mic_gated=True) as rig, listening(rig.mic) as heard:
        await glasses.send(0.98)
        await asyncio.sleep(0.56)
        assert heard.startswith(SPEECH * 15_680 + bytes(16_000))


@pytest.mark.parametrize("stall_s", [0.36, 0.38, 0.4, 0.5, 2])
async def test_a_stall_of_the_loop_puts_no_silence_into_speech(tmp_path, stall_s):
    soundfile.write(path := tmp_path / "talk.wav", np.full(160_000, 0x2211, "<i2"), 16_000)
    async with running({"mic": FileMic(str(path))}) as rig, listening(rig.mic) as heard:
        for _ in range(3):
            await asyncio.sleep(0.21)
            asyncio.get_running_loop().skip(stall_s)
        await asyncio.sleep(0.1)
    assert len(heard) > 3 * stall_s * 32_000
    assert set(heard) == set(SPEECH)


@settings(max_examples=40)
@given(
    burst_s=st.sampled_from([0.01, 0.02, 0.1, 0.25, 0.5, 1, 2]),
    read_s=st.sampled_from([0.016, 0.032, 0.096]),
    pauses=st.lists(st.floats(0, 8), min_size=1, max_size=3),
)
def test_speech_in_bursts_is_never_chopped_or_lost(burst_s, read_s, pauses):
    async def hear():
        glasses = Glasses()
        async with running(glasses.serving("mic"), mic_gated=True) as rig:
            async with listening(rig.mic, read_s) as heard:
                for number, pause_s in enumerate(pauses, 1):
                    await asyncio.sleep(pause_s)
                    await glasses.send(4, burst_s, bytes([number, number]))
                await asyncio.sleep(4)
            return heard

    with asyncio.Runner(loop_factory=FastClockLoop) as runner:
        heard = runner.run(hear())
    for number in range(1, len(pauses) + 1):
        assert bytes([number]) * 4 * 32_000 in heard


async def test_a_speaker_that_fails_is_away_at_once_and_never_raises():
    glasses = Glasses()
    async with running(glasses.serving("speaker"), speaker_worn=True) as rig:
        assert (rig.speaker.worn, rig.speaker.lead_s, rig.speaker.away) == (True, 0.1, False)
        glasses.speaker_fault = RuntimeError("a bug in the driver")
        rig.speaker.write(SPEECH)
        assert rig.speaker.away
        await until(rig.problems)
        assert "RuntimeError" in rig.problems()["speaker"]


@pytest.mark.parametrize("fault", ["hang", DeviceError("No lens.", "Fit one.")])
async def test_a_broken_camera_shows_by_itself_is_tried_again_and_never_ends_the_link(fault):
    glasses = Glasses()
    glasses.camera_fault = fault
    async with running(glasses.serving("speaker", "camera")) as rig:
        await until(lambda: "camera" in rig.problems(), 11)
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        glasses.camera_fault = None
        await until(lambda: not rig.problems())
        shots = len(glasses.shots)
        await asyncio.sleep(100)
        assert (len(glasses.shots), glasses.connections, len(rig.said)) == (shots, 1, 1)


async def test_probe_frames_and_questions_together_stay_within_one_frame_a_second():
    glasses = Glasses()
    async with running(glasses.serving("camera")) as rig:
        frames = FrameSelector(rig.frames, CameraSettings(), Worker())
        async with in_background(frames.run()):
            await asyncio.sleep(0.3)
            asked = now()
            frames.set_active(True)
            await frames.view_at(asked)
            assert now() - asked < 0.01
            for glasses.camera_fault in (DeviceError("No lens.", "Fit one."), None):
                await asyncio.sleep(5)
    assert min(b - a for a, b in pairwise(glasses.shots)) >= 0.999


async def test_a_hold_is_released_when_the_link_is_lost():
    glasses = Glasses()
    async with running(glasses.serving("buttons")) as rig:
        glasses.pressed.put_nowait(Gesture.HOLD)
        await until(lambda: rig.gestures)
        glasses.here = False
        await until(rig.problems)
        assert rig.gestures == [Gesture.HOLD, Gesture.RELEASE]


async def test_a_part_that_the_device_turns_out_to_lack_is_a_problem():
    async with running(Glasses(parts=["camera"]).serving("camera", "speaker", "display")) as rig:
        assert rig.problems() == {"speaker": "The chosen device has no speaker."}
        assert rig.speaker.away


async def test_a_device_that_never_connects_holds_up_nothing_and_is_reported():
    class Stuck:
        @asynccontextmanager
        async def connect(self):
            yield await asyncio.Future()

    began = now()
    async with running({"mic": Stuck()}) as rig:
        assert now() - began < 3.1
        await until(rig.problems)
        assert "did not answer" in rig.problems()["mic"]


async def test_the_probe_frame_is_not_handed_out_once_it_is_old():
    async with running(Glasses().serving("camera")) as rig:
        await asyncio.sleep(60)
        assert (await rig.frames.capture()).captured_at > now() - 1


async def test_a_thread_that_never_ends_is_a_problem_and_starves_the_watchdog():
    freed = threading.Event()

    class Hanging:
        tries = 0

        @asynccontextmanager
        async def connect(self):
            self.tries += 1
            if self.tries == 1:
                async with own_thread(freed.wait, lambda: None):
                    raise DeviceError("The sound server has gone.", "Start it.")
            yield Parts(buttons=self)

        async def next_gesture(self):
            await asyncio.Future()

    async def beats():
        before = rig.heartbeat()
        await asyncio.sleep(5)
        return rig.heartbeat() != before

    try:
        async with running({"buttons": Hanging()}) as rig, listening(rig.mic):
            assert await beats() and not rig.problems()
            await until(lambda: "stuck" in rig.problems().get("driver", ""))
            assert "restart" in rig.said[-1].text and not await beats()
            freed.set()
            await until(lambda: not rig.problems(), None)
            assert await beats()
    finally:
        freed.set()


class Headset:
    """Its microphone gives zeros while it is muted, or from a drop until the next connection."""

    gated, drops_silently = False, True
    muted = dropped = False
    connections = 0

    @asynccontextmanager
    async def connect(self):
        self.connections += 1
        self.dropped = False
        yield Parts(mic=self)

    async def read(self, seconds):
        await asyncio.sleep(seconds)
        return (b"\0\0" if self.muted or self.dropped else SPEECH) * round(seconds * 16_000)


@pytest.mark.parametrize(("gated", "within_s"), [(False, 6), (True, 302)])
async def test_a_link_that_drops_silently_is_made_again_each_time(gated, within_s):
    async with running({"mic": (headset := Headset())}, mic_gated=gated) as rig:
        async with listening(rig.mic, 0.25) as heard:
            for _ in range(2):
                await asyncio.sleep(30)
                headset.dropped = True
                await asyncio.sleep(within_s)
                assert heard.endswith(SPEECH) and not rig.problems()
        assert headset.connections == 3 and len(rig.said) == (not gated)


async def test_a_muted_headset_is_not_reconnected_every_few_seconds():
    async with running({"mic": (headset := Headset())}) as rig, listening(rig.mic, 0.25):
        headset.muted = True
        await asyncio.sleep(40)
        assert headset.connections == 2 and "only silence" in rig.problems()["mic"]
