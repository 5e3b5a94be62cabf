"""Waiting: for the first of several things, and between tries."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


async def first_of(*waits: Coroutine[Any, Any, T]) -> T:
    """Give the outcome of whichever ends first, once the others have been cancelled."""
    tasks = [asyncio.create_task(wait) for wait in waits]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def forever() -> NoReturn:
    """For a wait that has found that it must not be the first."""
    while True:
        await asyncio.Future()


def raise_if_cancelled() -> None:
    """For a loop that retries: a library's error in closing can replace the cancellation."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def backoff_s(failures: int, *, longest_s: float) -> float:
    """The wait after so many failures in a row: a quarter second, doubling up to `longest_s`."""
    return min(longest_s, 0.25 * 2.0 ** min(failures - 1, 20))
