"""What the benchmarks share: the fake, a room made of pipes, and how a figure is shown."""

import asyncio
import os
import re
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests.fakes.glasses import Glasses, now
from tests.fakes.live import FakeLive
from tests.support.shared import RECORDINGS
from tests.support.wearer import foreign_variables


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    note: str = ""

    @property
    def met(self):
        return self.at_most is None or self.value <= self.at_most

    def __str__(self):
        target = "" if self.at_most is None else f"at most {rounded(self.at_most)}"
        result = f"{rounded(self.value)} {self.unit} {self.note}".strip()
        return f"| {self.name} | {result} | {target}{'' if self.met else ' **missed**'} |"


def rounded(value):
    return f"{float(f'{value:.3g}'):g}"


def median_ms(name, seconds, at_most=None):
    note = f"(median of {len(seconds)}; worst {rounded(max(seconds) * 1000)})"
    return Figure(name, statistics.median(seconds) * 1000, "ms", at_most, note)


def public_set(variable, repository):
    """A clone of other people's data, which stays outside the project."""
    beside = RECORDINGS.parent / repository.partition("/")[2]
    if not (folder := Path(os.environ.get(variable, beside))).is_dir():
        raise SystemExit(f"First run: git clone https://github.com/{repository} {folder}")
    return folder


def recorded(name):
    if not (path := RECORDINGS / name).exists():
        raise SystemExit(f"{path} is missing. First run: python -m benchmarks.recordings")
    return path


def cpu_name():
    found = re.search(r"(?im)^model(?: name)?\s*: (\D.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def family(pid):
    """A process and all that it has started."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def cpu_s(pid):
    return time.clock_gettime((~pid << 3) | 2)  # clock_getcpuclockid


def family_cpu_s(pid):
    """With that of its children, whether they still run or have ended."""
    stats = [Path(f"/proc/{member}/stat").read_text().rpartition(")")[2] for member in family(pid)]
    ended = sum(int(ticks) for stat in stats for ticks in stat.split()[13:15])
    return sum(map(cpu_s, family(pid))) + ended / os.sysconf("SC_CLK_TCK")


def rss_mib(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@asynccontextmanager
async def fake_gemini():
    """Gives a scratch folder and the fake, which this process and its children now use."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ):
        async with FakeLive(Path(folder)) as gemini:
            for name in foreign_variables():
                del os.environ[name]
            os.environ.update(gemini.environment)
            yield Path(folder), gemini
        assert gemini.refusals == []


class Room:
    """A `command:` microphone and speaker whose other ends are here, in blocks of 20 ms."""

    def __init__(self, folder):
        self._mic, self._speaker = folder / "mic", folder / "speaker"
        self.arguments = [
            *("--mic", f"command:cat {self._mic}"),
            *("--speaker", f"command:dd bs=64k status=none of={self._speaker}"),
        ]
        self.arrivals = []  # (when, until when it plays, loudness)

    async def __aenter__(self):
        self._air = Glasses()
        self.sound = self._air.sound
        self.live = False  # until the daemon listens, sound would only pile up in the pipe
        for pipe in (self._mic, self._speaker):
            os.mkfifo(pipe)
        self._ends = [os.open(p, os.O_RDWR | os.O_NONBLOCK) for p in (self._mic, self._speaker)]
        asyncio.get_running_loop().add_reader(self._ends[1], self._hear)
        self._feeding = asyncio.create_task(self._feed())
        return self

    async def __aexit__(self, *_):
        self._feeding.cancel()
        asyncio.get_running_loop().remove_reader(self._ends[1])
        for end in self._ends:
            os.close(end)

    async def say(self, samples):
        await asyncio.sleep((last_word := self.sound(samples)) - now())
        return last_word

    async def _feed(self):
        while True:
            pcm = await self._air.read(0.02)
            if self.live:
                os.write(self._ends[0], pcm)

    def _hear(self):
        pcm, at = os.read(self._ends[1], 2**16), now()
        start = max(at, self.arrivals[-1][1] if self.arrivals else 0)
        loudness = np.abs(np.frombuffer(pcm, "<i2").astype(int)).max()
        self.arrivals.append((at, start + len(pcm) / 48_000, loudness))
