"""Starts the parts in order. If any dies, all do, and systemd starts the daemon again."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earsight.app.core import Core, open_core
from earsight.app.parts import Acting, Keeping, Senses, Talking
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.conversation import Conversation
from earsight.events import Bus
from earsight.store.upkeep import Upkeep
from earsight_drivers.types import Device


@dataclass(frozen=True)
class Running:
    core: Core
    senses: Senses
    acting: Acting
    talk: Conversation
    keeping: Keeping


@asynccontextmanager
async def running(
    settings: Settings,
    paths: Paths,
    chosen: Mapping[str, Device],
    bus: Bus,
    *,
    announcing: bool = True,
    config_file: Path | None = None,
    billed_to: Paths | None = None,
) -> AsyncIterator[Running]:
    """All but the endpoint. Without `announcing`, what is due to be said stays due.

    A trial in a home of its own is `billed_to` the user's, where the bill and the receipt are.
    """
    async with open_core(settings, paths, bus, billed_to) as core, AsyncExitStack() as stack:
        senses = Senses(core, chosen)
        acting = Acting(core, senses)
        talking = Talking(core, senses, acting, config_file or paths.config, announcing=announcing)
        keeping = Keeping(core, senses, acting, talk := talking.talk)
        acting.toolbox.check_names(settings)

        keepers = keeping.history, keeping.retention, keeping.privacy
        for part in talk, *keepers, senses.eyes, acting.reader:
            stack.enter_context(bus.subscribed(part.notice))
        upkeep = Upkeep(core.store, core.problems, core.announcements)
        stack.push_async_callback(upkeep.snapshot_at_exit)
        stack.push_async_callback(keeping.history.settle)
        await talking.commands.check()
        await talk.prepare()
        await keeping.privacy.load()  # before any device is opened
        await keeping.memories.load()

        async with _for_ever() as start:
            start(*(part.run() for part in (*keepers, keeping.memories, keeping.meanings)))
            start(core.bill.run(), core.receipt.run())
            start(upkeep.run(), acting.toolbox.run())
            await acting.toolbox.settled()
            start(senses.devices.run())
            await senses.devices.settled()
            start(senses.eyes.run(), talk.run())
            if announcing:
                start(acting.tasks.run(), acting.reader.run())
            yield Running(core, senses, acting, talk, keeping)


@asynccontextmanager
async def _for_ever() -> AsyncIterator[Callable[..., None]]:
    """A task group for work that never ends by itself: leaving the block cancels it."""
    tasks: list[asyncio.Task[None]] = []

    def start(*works: Coroutine[Any, Any, None]) -> None:
        tasks.extend(map(group.create_task, works))

    try:
        async with asyncio.TaskGroup() as group:
            yield start
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
