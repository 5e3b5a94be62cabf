"""The one clock that deadlines and capture times share."""

import asyncio


def now() -> float:
    return asyncio.get_running_loop().time()
