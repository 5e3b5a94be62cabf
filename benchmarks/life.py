"""What the week and the soak share: questions under seeded faults, and a tally of the losses."""

import asyncio
import os
import re
import resource
from collections import deque
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median_low

from benchmarks.rig import Figure, rss_mib
from tests.fakes.live import says
from tests.support import media
from tests.support.chaos import Chaos
from tests.support.wearer import until

THINGS = ("milk", "bread", "rice", "soap", "apples", "coffee", "butter")
TIMER = re.compile(r"pot \d+")
"""The week's labels. A timer rings again and again, and is no answer to a question."""


@contextmanager
def full_disk(pid):
    """No file of the process can be written past its first page."""
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)


class Life:
    def __init__(self, folder, gemini):
        # espeak-ng's sound library makes a file in memory, which `full_disk` would also refuse.
        (folder / "pulse.conf").write_text("enable-shm = no")
        os.environ["PULSE_CLIENTCONFIG"] = str(folder / "pulse.conf")
        self.chaos = Chaos(gemini, seed=int(os.environ.get("FAULT_SEED", "7")))
        self.random = self.chaos.random
        self.gemini, gemini.otherwise = gemini, self.answer
        self.questions = self.damaged = self.doubled = 0
        self.silent, self.item = [], None
        self.asked = deque(maxlen=len(THINGS))  # (words, item)
        self.sizes = []

    def next_question(self):
        self.questions += 1
        words = f"Add {THINGS[self.questions % len(THINGS)]} to my list."
        self.asked.appendleft((words, f"item {self.questions}."))
        return self.asked[0]

    async def answer(self, turn):
        """The sound decides the item, since a question may come late. A typed turn is a nudge."""
        if turn.text is None:
            arrived = partial(media.holds, turn.audio)
            whole = (item for words, item in self.asked if arrived(media.speech(words)))
            self.item = next(whole, None)
        if self.item:
            return await self.chaos.answer(turn, self.item)
        self.damaged += 1
        return await says("I have no answer.")(turn)

    async def question(self, wearer):
        """`wearer.words` grows by all that the model and the device say."""
        (question, item), said = self.next_question(), len(wearer.words)

        def settled():
            words = [text for text in wearer.words[said:] if not TIMER.search(text)]
            waits = any("I'll answer" in text for text in words)
            final = [text for text in words if "reach" not in text or "I'll" not in text]
            return wearer.state == "asleep" and ({item, "Done."} & {*final} if waits else final)

        await asyncio.gather(wearer.ask(question), self.chaos.meddle())
        try:
            await until(settled, 150)
        except AssertionError:
            if not any("Gemini" in text for text in wearer.words[said:][1:]):
                self.silent.append((item, wearer.state, wearer.words[said:]))
        await until(lambda: self.gemini.listening)
        self.gemini.on_setup.clear()

    def measure(self, pid, tasks):
        self.sizes.append((rss_mib(pid), len(list(Path(f"/proc/{pid}/fd").iterdir())), tasks))

    async def figures(self, name, wearer, counted):
        # Of the lists, only the notes take an item twice, and so show a doubled effect.
        items = [item["item"] for item in (await wearer.get("/v1/lists/notes?limit=1000"))["items"]]
        confirmed = self.chaos.confirmed
        # Medians, since any one sample may catch a connection or a job as it comes or goes.
        third = len(self.sizes) // 3
        early, late = (
            [median_low(values) for values in zip(*part, strict=True)]
            for part in (self.sizes[third : 2 * third], self.sizes[2 * third :])
        )
        memory, descriptors, tasks = (b - a for a, b in zip(early, late, strict=True))
        asked = f"in {self.questions} questions"
        return [
            Figure(f"{name}: silent failures", len(self.silent), asked, 0, str(self.silent or "")),
            Figure(f"{name}: questions that arrived damaged", self.damaged, "", 0),
            Figure(f"{name}: doubled effects", self.doubled + len(items) - len(set(items)), "", 0),
            Figure(
                f"{name}: confirmed and lost",
                len(confirmed - set(items)),
                f"of {len(confirmed)}",
                0,
            ),
            Figure(f"{name}: growth in memory", memory, "MiB"),
            Figure(f"{name}: growth in descriptors", descriptors, "", 0),
            Figure(f"{name}: growth in {counted}", tasks, "", 0),
        ]
