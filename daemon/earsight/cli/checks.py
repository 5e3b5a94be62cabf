"""The checks of `earsight doctor`. Devices and MCP servers are opened only with no daemon."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from earsight.audio import voiceprint
from earsight.audio.tts import CannotSpeak, synthesize
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.devices import catalog
from earsight.devices.manager import Devices, choose_devices
from earsight.events import Bus
from earsight.gemini.live import NETWORK_FIX, LiveError, Setup
from earsight.gemini.live.client import GeminiLive
from earsight.gemini.live.errors import KEY_FIX, VERTEX_FIX
from earsight.gemini.search import SearchAccess
from earsight.privacy import state
from earsight.problems import Finding, Problems
from earsight.tools.calendar.source import check_calendar
from earsight.tools.mcp.server import Server
from earsight.tools.messages.tool import check_contact
from earsight.tools.sandbox import Sandbox
from earsight.vision.frames import FrameSelector
from earsight.worker.models import SPEAKER
from earsight.worker.process import Worker, WorkerError
from earsight_drivers import sound_server
from earsight_drivers.types import SPEAKER_BYTES_PER_S, DeviceError

CONNECT_S = 20


async def gemini(settings: Settings) -> list[Finding]:
    """A connection is opened and closed, which costs nothing."""
    noted = Problems(Bus())
    live = GeminiLive(settings, search=SearchAccess(settings, noted))
    untried = Finding("model", None, "it cannot be tried without a key")
    try:
        await live.prepare()
    except LiveError as fault:
        return [Finding("key", False, fault.message, fault.fix), untried]
    unproven = Finding("key", None, "there is one, but it could not be tried")
    try:
        async with (
            asyncio.timeout(CONNECT_S),
            live.connect(Setup("Be brief.", (), server_turns=False)),
        ):
            pass
    except TimeoutError:
        return [unproven, Finding("model", False, "Gemini does not answer.", NETWORK_FIX)]
    except LiveError as fault:
        if fault.fix.startswith((KEY_FIX, VERTEX_FIX)):
            return [Finding("key", False, fault.message, fault.fix), untried]
        return [unproven, Finding("model", False, fault.message, fault.fix)]
    lacking = ", but without Google Search, which needs billing" if noted.current else ""
    return [
        Finding("key", True, f"Gemini accepted it{lacking}"),
        Finding("model", True, f"{settings.gemini.model} took a connection"),
    ]


async def bluetooth(kinds: Collection[str]) -> list[Finding]:
    if catalog.bluetooth_kinds().keys().isdisjoint(kinds):
        return [Finding("bluetooth", None, "no Bluetooth glasses are chosen")]
    from earsight_drivers.bluetooth.bluez import Bluez

    try:
        async with asyncio.timeout(CONNECT_S), Bluez.open() as bluez:
            adapter = await bluez.adapter()
    except DeviceError as error:
        return [Finding("bluetooth", False, error.message, error.fix)]
    except TimeoutError:
        fix = "Run: sudo systemctl restart bluetooth"
        return [Finding("bluetooth", False, "BlueZ does not answer.", fix)]
    return [Finding("bluetooth", True, f"{adapter.rpartition('/')[2]} is on")]


async def audio_server(kinds: Collection[str]) -> list[Finding]:
    if not {"host", "headset"} & set(kinds):
        return [Finding("audio_server", None, "no chosen device needs one")]
    try:
        mics = await sound_server.endpoints(sound_server.RECORDING)
        speakers = await sound_server.endpoints(sound_server.PLAYBACK)
    except DeviceError as error:
        return [Finding("audio_server", False, error.message, error.fix)]
    if mics is not None and speakers is not None:
        counts = (
            f"microphones: {sum(not mic.is_monitor for mic in mics)}, speakers: {len(speakers)}"
        )
        return [Finding("audio_server", True, f"it answers ({counts})")]
    if "headset" in kinds:
        return [Finding("audio_server", False, *sound_server.NEEDED_BY_HEADSET)]
    return [Finding("audio_server", None, "none is running, so ALSA is used directly")]


async def voice(settings: Settings) -> list[Finding]:
    try:
        pcm = await asyncio.to_thread(synthesize, "One, two, three.", settings.language)
    except CannotSpeak as error:
        return [Finding("voice", False, "The device's own voice does not work.", str(error))]
    return [Finding("voice", True, f"it made {len(pcm) / SPEAKER_BYTES_PER_S:.1f} s of speech")]


async def speakers(settings: Settings) -> list[Finding]:
    listen, part, anyone = settings.listen, SPEAKER.part, "so anyone's speech counts"
    if listen.speakers == "any" or listen.mode == "open":
        return [Finding(part, None, "the settings let anyone speak")]
    ok = False if listen.speakers == "owner" else None
    if not settings.offline.recognition:
        fix = "Set offline.recognition = true." if ok is False else ""
        return [Finding(part, ok, f"offline.recognition is off, {anyone}", fix)]
    if not (folder := SPEAKER.find(settings.offline)):
        fix = "With a network, run: earsight models"
        return [Finding(part, ok, f"the model for {SPEAKER.purpose} is missing, {anyone}", fix)]
    try:
        async with Worker.open(Bus()) as worker:
            await worker.run(voiceprint.stand_by, folder)
    except WorkerError as error:
        fix = error.fix(folder)
        return [Finding(part, False, f"The model for {SPEAKER.purpose} fails, {anyone}.", fix)]
    return [Finding(part, True, f"the model for {SPEAKER.purpose} loads")]


async def sandbox(settings: Settings, paths: Paths) -> list[Finding]:
    if settings.denies("run_command"):
        return [Finding("sandbox", None, "run_command is denied")]
    if fault := await asyncio.to_thread(Sandbox(settings.shell, paths.workspace).fault):
        fix = (
            "Install bubblewrap 0.8 or later and allow unprivileged user namespaces, "
            'or set tools.run_command.policy = "deny".'
        )
        return [Finding("sandbox", False, f"Commands cannot run, because {fault}.", fix)]
    return [Finding("sandbox", True, "a program ran in it")]


async def accounts(settings: Settings) -> list[Finding]:
    """One at a time, since a mail server limits the connections of one client."""
    return [
        *[await asyncio.to_thread(check_contact, *each) for each in settings.contacts.items()],
        *[await check_calendar(*each) for each in settings.calendars.items()],
    ]


async def check_standalone(
    settings: Settings, paths: Paths, on_listen: Callable[[], None]
) -> list[Finding]:
    problems = Problems(bus := Bus())
    chosen = await asyncio.to_thread(choose_devices, settings.devices)
    devices = Devices(chosen, settings.devices, problems, bus, lambda _: None)
    devices.set_private(state.is_private(paths.privacy, settings.privacy))
    frames = FrameSelector(devices.camera, settings.camera, Worker())
    servers = [Server(name, each, (), frames.fit, problems) for name, each in settings.mcp.items()]

    async def listen() -> None:
        while True:
            await devices.mic.read(0.1)

    async with _meanwhile(*(server.run(lambda: None) for server in servers)):
        for server in servers:
            await server.tried.wait()
        findings = [
            Finding(f"mcp.{s.name}", True, f"it offers {len(s.tools)} tools") for s in servers
        ]
        on_listen()
        async with _meanwhile(devices.run(), listen()):
            findings += await devices.selftest()
            return with_problems(findings, [(p.part, p.message, p.fix) for p in problems.current])


def with_problems(findings: list[Finding], problems: list[tuple[str, str, str]]) -> list[Finding]:
    """What the status holds against a part outweighs what the self-test found."""
    failed = {part: Finding(part, False, message, fix) for part, message, fix in problems}
    return list(({finding.id: finding for finding in findings} | failed).values())


@asynccontextmanager
async def _meanwhile(*work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(each) for each in work]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
