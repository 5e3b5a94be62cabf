"""The fake Gemini of `test_systemd.py`. It runs each question as a command, and says the output."""

import asyncio
import json
from pathlib import Path

from tests.fakes.live import FakeLive


async def runs_it(turn):
    await turn.say(json.dumps(await turn.call("run_command", {"command": turn.text})))


async def main():
    async with FakeLive(Path.cwd()) as gemini:
        gemini.otherwise = runs_it
        exports = (f"export {name}={value}\n" for name, value in gemini.environment.items())
        Path("variables").write_text("".join(exports))
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(main())
