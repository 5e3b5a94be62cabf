"""CPU and memory asleep after a conversation, beside the plain SDK loop in the same half minute."""

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import cv2
import numpy as np
import soundfile

from benchmarks.rig import Figure, Room, cpu_s, family, rss_mib, stand_in
from tests import media
from tests.installed import daemon
from tests.standins.live import calls
from tests.standins.pulse import Pulse

WINDOW_S = 30


async def run():
    async with stand_in() as (folder, gemini), Room(folder) as room, AsyncExitStack() as stack:
        gemini.frame_gap_s = 0.5  # the plain loop sends on the second, with no margin
        gemini.otherwise = calls("add_to_list", {"list": "shopping", "item": "milk"})
        rng = np.random.default_rng(0)
        hiss = rng.normal(0, 40, 200 * media.RATE).astype("<i2")
        soundfile.write(folder / "hiss.wav", hiss, media.RATE)
        (folder / "hiss.pcm").write_bytes(hiss[: 10 * media.RATE].tobytes())
        scene = cv2.resize(rng.integers(0, 256, (60, 80, 3), np.uint8), (640, 480))
        cv2.imwrite(str(folder / "view.jpg"), scene, [cv2.IMWRITE_JPEG_QUALITY, 60])

        pulse = stack.enter_context(Pulse())
        pulse.add_speaker("speaker")
        pulse.add_mic("mic").play(folder / "hiss.wav")
        devices = {
            "command": room.arguments,
            "host": ["--mic", "host:mic", "--speaker", "host:speaker"],
        }
        ours = {}
        for name, arguments in devices.items():
            arguments = [*arguments, "--camera", f"file:{folder}/view.jpg"]
            running = daemon(folder / name, *arguments, env=pulse.env, stderr=subprocess.DEVNULL)
            client = await stack.enter_async_context(running)
            room.live = True
            for _ in range(3):
                assert (await client.type("Add milk.", speak=True))[0] == 200
            assert await client.problems() == {}
            ours[name] = client.process.pid

        script = Path(__file__).with_name("plain_loop.py")
        plain = subprocess.Popen([sys.executable, script, folder / "hiss.pcm", folder / "view.jpg"])
        stack.callback(plain.wait)
        stack.callback(plain.kill)
        await asyncio.sleep(8)
        pids = [plain.pid, *ours.values()]
        before = {pid: cpu_s(pid) for pid in pids}
        await asyncio.sleep(WINDOW_S)
        percent = {pid: (cpu_s(pid) - before[pid]) / WINDOW_S * 100 for pid in pids}
        assert plain.poll() is None

        figures = [
            Figure("Plain SDK loop, idle: CPU", percent[plain.pid], "% of a core"),
            Figure("Plain SDK loop, idle: memory", rss_mib(plain.pid), "MiB"),
        ]
        for name, pid in ours.items():
            ratio, note = percent[pid] / percent[plain.pid], f"({percent[pid]:.2f}% of a core)"
            helpers = f"(and {sum(map(rss_mib, family(pid)[1:])):.0f} in device programs)"
            figures += [
                Figure(f"Asleep, `{name}` devices: CPU", ratio, "of the plain loop's", 0.5, note),
                Figure(f"Asleep, `{name}` devices: memory", rss_mib(pid), "MiB", 130, helpers),
            ]
        return figures
