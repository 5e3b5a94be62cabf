"""The checks that need no device, and so can run beside the daemon."""

import asyncio
from collections.abc import Collection

from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini.dial import GeminiLive
from earsight.gemini.faults import KEY_FIX, VERTEX_FIX
from earsight.gemini.search import SearchAccess
from earsight.live import NETWORK_FIX, Fault, Setup
from earsight.problems import Finding, Problems
from earsight.tools.sandbox import Sandbox
from earsight.voice.speech import CannotSpeak, synthesize
from earsight_drivers import sound_server
from earsight_drivers.bluetooth.kinds import NOUNS
from earsight_drivers.types import SPEAKER_BYTES_PER_S, DeviceError

DIAL_S = 20


async def gemini(settings: Settings) -> list[Finding]:
    """A connection is opened and closed, which costs nothing."""
    noted = Problems(Bus())
    live = GeminiLive(settings, search=SearchAccess(settings, noted))
    untried = Finding("model", None, "it cannot be tried without a key")
    try:
        await live.prepare()
    except Fault as fault:
        return [Finding("key", False, fault.message, fault.fix), untried]
    unproven = Finding("key", None, "there is one, but it could not be tried")
    try:
        async with (
            asyncio.timeout(DIAL_S),
            live.connect(Setup("Be brief.", (), server_turns=False)),
        ):
            pass
    except TimeoutError:
        return [unproven, Finding("model", False, "Gemini does not answer.", NETWORK_FIX)]
    except Fault as fault:
        if fault.fix.startswith((KEY_FIX, VERTEX_FIX)):
            return [Finding("key", False, fault.message, fault.fix), untried]
        return [unproven, Finding("model", False, fault.message, fault.fix)]
    lacking = ", but without Google Search, which needs billing" if noted.current else ""
    return [
        Finding("key", True, f"Gemini accepted it{lacking}"),
        Finding("model", True, f"{settings.gemini.model} took a connection"),
    ]


async def bluetooth(kinds: Collection[str]) -> list[Finding]:
    if not any(kind in NOUNS for kind in kinds):
        return [Finding("bluetooth", None, "no Bluetooth glasses are chosen")]
    from earsight_drivers.bluetooth.bluez import Bluez

    try:
        async with asyncio.timeout(DIAL_S), Bluez.open() as bluez:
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
        pcm = await asyncio.to_thread(synthesize, "One, two, three.", settings.gemini.language)
    except CannotSpeak as error:
        return [Finding("voice", False, "The device's own voice does not work.", str(error))]
    return [Finding("voice", True, f"it made {len(pcm) / SPEAKER_BYTES_PER_S:.1f} s of speech")]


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
