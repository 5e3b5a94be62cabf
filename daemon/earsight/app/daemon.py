"""The running parts, with the control endpoint in front of them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from earsight import home, systemd
from earsight.app.running import Running, running
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.control import server
from earsight.control.approvals import ApprovalApi
from earsight.control.config import ConfigApi
from earsight.control.history import HistoryApi
from earsight.control.memories import MemoryApi
from earsight.control.phone import PhoneApi
from earsight.control.picture import PictureApi
from earsight.control.privacy import PrivacyApi
from earsight.control.records import RecordApi
from earsight.control.status import StatusApi
from earsight.control.talk import TalkApi
from earsight.control.task_files import TaskFileApi
from earsight.control.tasks import TaskApi
from earsight.control.usage import UsageApi
from earsight.events import Bus
from earsight.gemini.models import model_for
from earsight.hearing.wake import WakeWord
from earsight.history import Archive, TurnEraser
from earsight_drivers.types import Device

log = logging.getLogger(__name__)


@asynccontextmanager
async def daemon(
    settings: Settings,
    paths: Paths,
    chosen: Mapping[str, Device],
    bus: Bus,
    config_file: Path | None = None,
    billed_to: Paths | None = None,
) -> AsyncIterator[str]:
    """The whole daemon, running. Gives the URL of its control endpoint."""
    picture = PictureApi()
    with (
        home.claimed(paths),
        server.bind(settings.control) as listener,
        bus.subscribed(picture.notice),
    ):
        address = server.address_of(listener)
        async with running(
            settings, paths, chosen, bus, config_file=config_file, billed_to=billed_to
        ) as parts:
            apis, core = [picture, *_apis(parts, config_file or paths.config)], parts.core
            async with server.serving(
                apis, listener, settings.control, paths, core.store, core.problems, core.worker
            ):
                with suppress(OSError):  # a failing disk, which the store reports
                    await asyncio.to_thread(home.publish_address, paths, address)
                log.info("ready; control endpoint at %s", address)
                async with systemd.supervised(parts.senses.devices.heartbeat):
                    yield address


def check_settings(settings: Settings) -> None:
    """Raise `StartupError` as a start would, for what the types alone cannot refuse. It blocks."""
    model_for(settings.gemini.model, settings.gemini.thinking)
    WakeWord(settings.listen.wake_word)


def _apis(parts: Running, config_file: Path) -> list[object]:
    """Each has methods that are declared as routes."""
    core, senses, acting, keeping = parts.core, parts.senses, parts.acting, parts.keeping
    checks = check_settings, acting.toolbox.check_names
    eraser = TurnEraser(core.store, keeping.history, parts.talk)
    return [
        StatusApi(parts.talk, senses.devices, core.problems, core.bus),
        TalkApi(parts.talk, senses.eyes),
        ApprovalApi(acting.approvals),
        RecordApi(acting.toolbox),
        TaskApi(acting.tasks, senses.eyes),
        TaskFileApi(acting.tasks, acting.toolbox.workspace),
        ConfigApi(core.settings, config_file, checks, core.bus),
        PhoneApi(senses.chosen, parts.talk),
        HistoryApi(Archive(core.store, keeping.history, eraser), parts.talk),
        MemoryApi(keeping.memories),
        PrivacyApi(keeping.privacy, keeping.eraser),
        UsageApi(core.receipt, core.bill),
    ]
