"""What a driver keeps doing for as long as it is connected."""

import asyncio
from collections.abc import Awaitable, Callable

Chore = Callable[[], Awaitable[None]]


async def together(*chores: Chore | None) -> None:
    """Run them until all are done. The first to fail ends the rest."""

    async def run(chore: Chore) -> None:
        await chore()

    async with asyncio.TaskGroup() as group:
        for chore in filter(None, chores):
            group.create_task(run(chore))
