"""Devices and MCP servers take one user at a time. With no daemon to ask, they are opened here."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.devices import Devices, choose_devices
from earsight.events import Bus
from earsight.privacy import marker
from earsight.problems import Finding, Problems
from earsight.sight import Eyes
from earsight.tools.mcp.server import Server
from earsight.worker.process import Worker


async def try_alone(
    settings: Settings, paths: Paths, on_listen: Callable[[], None]
) -> list[Finding]:
    problems = Problems(bus := Bus())
    chosen = await asyncio.to_thread(choose_devices, settings.devices)
    devices = Devices(chosen, settings.devices, problems, bus, lambda _: None)
    devices.set_private(marker.is_private(paths.privacy, settings.privacy))
    eyes = Eyes(devices.frames, settings.camera, Worker())
    servers = [Server(name, each, (), eyes, problems) for name, each in settings.mcp.items()]

    async def listen() -> None:
        while True:
            await devices.sound_in.read(0.1)

    async with _meanwhile(*(server.run(lambda: None) for server in servers)):
        for server in servers:
            await server.tried.wait()
        findings = [
            Finding(f"mcp.{s.name}", True, f"it offers {len(s.tools)} tools") for s in servers
        ]
        on_listen()
        async with _meanwhile(devices.run(), listen()):
            findings += await devices.try_out()
            return with_problems(findings, [(p.part, p.message, p.fix) for p in problems.current])


def with_problems(findings: list[Finding], problems: list[tuple[str, str, str]]) -> list[Finding]:
    """What the status holds against a part outweighs what the trial found."""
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
