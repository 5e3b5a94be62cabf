"""`earsight demo`: the whole daemon, in a home of its own, with a script for a wearer."""

import asyncio
import io
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from earsight import events
from earsight.app.daemon import running
from earsight.app.logs import set_up_logging
from earsight.audio.tts import CannotSpeak, synthesize
from earsight.cli import options
from earsight.cli.console import Console
from earsight.clock import now
from earsight.config.paths import Paths
from earsight.config.settings import ListenSettings, Settings
from earsight.devices import catalog
from earsight.modes.manager import Modes
from earsight.problems import StartupError
from earsight_drivers.types import (
    MIC_BYTES_PER_S,
    MIC_RATE,
    SPEAKER_BYTES_PER_S,
    SPEAKER_RATE,
    BadDevice,
    Device,
    DeviceError,
    Frame,
    Parts,
    Speaker,
    byte_count,
)

LABEL = "Tomato soup\nBest before 12 March"
_SPEAKER_OPENS_IN_S = 2

LINES = (
    "Add tomatoes to my shopping list.",
    "What is on my shopping list?",
    "Read this label.",
    "Set a timer for three seconds.",
)
RECIPE = "1. Pour the soup into a pan. 2. Stir it over a low heat."
GUIDED = ("Next step.", "Stop the guide.")
_TIMEOUT_S = 90
_PAUSE_S = 1.5


class DemoGlasses:
    gated = True
    worn = True  # the microphone hears only the script
    lead_s = 0.1
    delay_s = 0.0

    def __init__(self, loudspeaker: Device | None) -> None:
        self._loudspeaker = loudspeaker
        self._aloud: Speaker | None = None
        self._label = _label()
        self._unheard = bytearray()
        self._began = self._read_until = self._plays_until = now()
        self._sounds: list[tuple[float, bytes]] = []

    @property
    def audible(self) -> bool:
        return self._aloud is not None

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with AsyncExitStack() as stack:
            if self._loudspeaker:
                with suppress(DeviceError, TimeoutError):
                    async with asyncio.timeout(_SPEAKER_OPENS_IN_S):
                        parts = await stack.enter_async_context(self._loudspeaker.connect())
                    self._aloud = parts.speaker
            self._read_until = now()
            yield Parts(mic=self, speaker=self, camera=self)

    async def say(self, words: str) -> None:
        """As the wearer."""
        pcm = await asyncio.to_thread(synthesize, words, "en")
        self._unheard += bytes(soxr.resample(np.frombuffer(pcm, "<i2"), SPEAKER_RATE, MIC_RATE))
        self._sound(now(), pcm)
        await asyncio.sleep(len(pcm) / SPEAKER_BYTES_PER_S)

    def recording(self) -> NDArray[np.int16]:
        mix = np.zeros(round((max(now(), self._plays_until) + 1 - self._began) * SPEAKER_RATE))
        for at, pcm in self._sounds:
            start = round((at - self._began) * SPEAKER_RATE)
            mix[start : start + len(pcm) // 2] += np.frombuffer(pcm, "<i2")
        return np.trim_zeros(mix).clip(-32768, 32767).astype(np.int16)

    async def read(self, seconds: float) -> bytes:
        await asyncio.sleep(self._read_until + seconds - now())
        size = byte_count(now() - self._read_until, MIC_RATE)
        self._read_until += size / MIC_BYTES_PER_S
        pcm, self._unheard = self._unheard[:size], self._unheard[size:]
        return bytes(pcm.ljust(size, b"\0"))

    def write(self, pcm: bytes) -> None:
        at = max(now(), self._plays_until)
        self._plays_until = at + len(pcm) / SPEAKER_BYTES_PER_S
        self._sound(at, pcm)

    def flush(self) -> None:
        """Nothing is held for longer than the lead."""

    async def capture(self) -> Frame:
        return Frame(self._label, now())

    def _sound(self, at: float, pcm: bytes) -> None:
        self._sounds.append((at, pcm))
        if self._aloud:
            self._aloud.write(pcm)


def _label() -> bytes:
    picture = Image.new("RGB", (800, 600), "firebrick")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((60, 150, 740, 450), "ivory")
    draw.text((400, 300), LABEL, "black", ImageFont.load_default(56), "mm", 30, "center")
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    parser.add_argument("--speaker", default="host", metavar="DEVICE", help="none, or host[:NAME]")
    parser.add_argument("--out", type=Path, metavar="FILE", help="a new WAV to save the sound in")


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    own = options.settings_from(args, paths)
    set_up_logging("debug" if own.log_level == "debug" else "error")
    if args.out and args.out.exists():
        raise StartupError(f"{args.out} exists already")
    out = args.out or paths.data_dir / "demo.wav"
    try:
        out.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        loudspeaker = catalog.device("speaker", args.speaker, {})
        with tempfile.TemporaryDirectory() as home:
            asyncio.run(play(own, Paths(Path(home), Path(home)), loudspeaker, out, paths))
    except CannotSpeak as error:
        raise StartupError(f"The demo cannot speak. {error}") from None
    except (BadDevice, OSError, soundfile.SoundFileError) as error:
        raise StartupError(str(error)) from None


async def play(
    own: Settings,
    paths: Paths,
    loudspeaker: Device | None,
    out: Path,
    billed_to: Paths | None = None,
) -> None:
    listen = ListenSettings(follow_up_s=0)
    settings = Settings(
        listen=listen, gemini=own.gemini, offline=own.offline, voice=own.voice, budget=own.budget
    )
    scene, bus, log = DemoGlasses(loudspeaker), events.Bus(), _EventLog()
    glasses = dict.fromkeys(("mic", "speaker", "camera"), scene)
    with bus.subscribed(Console(listen, sys.stdout).show), bus.subscribed(log.on_event):
        async with running(settings, paths, glasses, bus, billed_to=billed_to) as parts:
            troubles = [
                f"{each.message} {'The device will answer.' if each.part == 'gemini' else each.fix}"
                for each in parts.core.problems.current
            ]
            for trouble in troubles:
                print(trouble)
            try:
                await _act(scene, log)
                if parts.dialog.intents.understands_speech:
                    await _say_unaddressed(scene, "Stop.")
                    await log.until(lambda seen: events.Ringing(()) in seen)
                    await _follow_a_guide(scene, log, parts.modes)
            except TimeoutError:
                raise StartupError(" ".join(["The scene did not play out.", *troubles])) from None
    soundfile.write(out, scene.recording(), SPEAKER_RATE, format="WAV")
    who = "Gemini answered" if log.heard_gemini else "The device answered, without Gemini"
    print(f"\n{who}. {'' if scene.audible else 'There was no speaker. '}The sound is in {out}")


async def _act(scene: DemoGlasses, log: "_EventLog") -> None:
    asleep = events.StateChanged(events.State.ASLEEP)
    for line in LINES:
        await asyncio.sleep(_PAUSE_S)
        while not log.asleep:  # Gemini may have left the device a label to read out
            await log.until(lambda _: log.asleep)
            await asyncio.sleep(_PAUSE_S)
        print(f'\nThe wearer says: "Okay Nabu. {line}"', flush=True)
        log.seen.clear()
        await scene.say(f"Okay Nabu. {line}")
        await log.until(lambda seen: asleep in seen and log.asleep)
        if not log.was_understood:
            raise TimeoutError
    alarm = events.EarconPlayed(events.Earcon.ALARM)
    await log.until(lambda seen: alarm in seen and log.asleep)


async def _follow_a_guide(scene: DemoGlasses, log: "_EventLog", modes: Modes) -> None:
    print(f'\nThe wearer types: earsight mode start guide "{RECIPE}"', flush=True)
    await modes.start("guide", RECIPE)
    for step, line in enumerate(GUIDED, 1):
        await log.until_told(f"Step {step} ")
        await _say_unaddressed(scene, line)
    await log.until_told(modes.named("guide").stopped)


async def _say_unaddressed(scene: DemoGlasses, line: str) -> None:
    await asyncio.sleep(_PAUSE_S)
    print(f'\nThe wearer says, with no wake word: "{line}"', flush=True)
    await scene.say(line)


class _EventLog:
    def __init__(self) -> None:
        self.seen: list[events.Event] = []
        """Since the wearer's last line."""
        self.asleep = True
        self.heard_gemini = False
        self._changed = asyncio.Event()

    @property
    def was_understood(self) -> bool:
        return any(isinstance(e, events.Transcript) and e.speaker != "device" for e in self.seen)

    def on_event(self, event: events.Event) -> None:
        self.seen.append(event)
        match event:
            case events.StateChanged(state):
                self.asleep = state is events.State.ASLEEP
            case events.Transcript("model"):
                self.heard_gemini = True
        self._changed.set()

    async def until_told(self, words: str) -> None:
        def told(event: events.Event) -> bool:
            return isinstance(event, events.Transcript) and event.text.startswith(words)

        await self.until(lambda seen: any(map(told, seen)) and self.asleep)

    async def until(self, condition: Callable[[list[events.Event]], bool]) -> None:
        async with asyncio.timeout(_TIMEOUT_S):
            while not condition(self.seen):
                self._changed.clear()
                await self._changed.wait()
