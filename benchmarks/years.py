"""Start-up, recall and the history listing after ten years of use, and how well recall finds."""

import asyncio
import random
import sqlite3
import statistics
import time
from contextlib import closing
from itertools import accumulate

from benchmarks.rig import Figure, fake_gemini, median_ms
from earsight.config.settings import Settings
from earsight.events import Bus, State, StateChanged
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.embedding_index import EmbeddingIndex
from earsight.storage.notes import Notes
from earsight.storage.recall import Recall
from earsight.storage.search import PassageKind
from earsight.toolkit.folder import Folder
from earsight.worker.models import MEANING
from earsight.worker.process import Worker
from tests.support import installed
from tests.support.reworded import PAIRS

TURNS, MEMORIES, DAYS = 150_000, 10_000, 3650
KEEP_ALL = "--set", "history.keep_days=4000"

# The filler has the questions' own words as its commonest, which is the hard case for an index.
_COMMON = sorted(
    {word.strip("?,.").lower() for question in PAIRS.values() for word in question.split()}
)


class Filler:
    """Sentences whose words follow Zipf's law, over a vocabulary of 20,000."""

    def __init__(self):
        self._random = random.Random(0)
        made_up = ("".join(self._random.choices("bdegiklmnorstuva", k=6)) for _ in range(20_000))
        self._words = [*self._random.sample(_COMMON, len(_COMMON)), *made_up]
        self._weights = list(accumulate(1 / rank for rank in range(5, len(self._words) + 5)))

    def __call__(self, length):
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=length))


async def fill(path, facts, turns):
    def times(count):
        return (time.time() - DAYS * 86_400 * (1 - n / count) for n in range(count))

    def write(db):
        filler = Filler()
        rows = zip(times(len(facts)), facts, strict=True)
        db.executemany("INSERT INTO memories (at, text, told) VALUES (?, ?, 1)", rows)
        db.executemany(
            "INSERT INTO conversations (key) VALUES (?)", ([n] for n in range(turns // 3))
        )
        db.executemany(
            """INSERT INTO turns
                   (conversation, question, at, ended_at, heard, said, outcome, answered_by)
               VALUES (?, ?, ?, ?, ?, ?, 'answered', 'live')""",
            (
                (n // 3 + 1, n, at, at + 5, filler(8), filler(20))
                for n, at in enumerate(times(turns))
            ),
        )

    async with Store.open(path) as store:
        await store.transact(write)


async def seconds(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def recalling(path, work, *, by_meaning=True):
    """Run `work` with a warm `Recall` whose passages all have their vectors."""
    settings, bus = Settings(), Bus()
    settings.memory.by_meaning = by_meaning
    async with Store.open(path) as store, Worker.open(bus) as worker:
        bus.publish(StateChanged(State.THINKING))
        embeddings = EmbeddingIndex(settings, store, worker, Problems(bus))
        indexing = asyncio.create_task(embeddings.run())
        await embeddings.of("warm", 3600)
        try:
            notes = Notes(Folder(path.parent, "/workspace"), path.parent / "spool", store, None)
            return await work(Recall(store, embeddings, notes))
        finally:
            indexing.cancel()


async def hit_rates(recall):
    ranks = []
    for fact, question in PAIRS.items():
        found = [
            f.text
            for f in (await recall.search(question)).best_first
            if f.kind is PassageKind.MEMORY
        ]
        ranks.append(found.index(fact) if fact in found else None)
    return ranks.count(0), len(ranks) - ranks.count(None)


async def recall_times(recall):
    year_ago = time.time() - 365 * 86_400
    began = time.process_time()
    plain = [await seconds(recall.search(question)) for question in PAIRS.values()]
    cpu_ms = (time.process_time() - began) / len(plain) * 1000
    timed = [
        await seconds(recall.search(q, year_ago - 30 * 86_400, year_ago)) for q in PAIRS.values()
    ]
    return [
        median_ms("Ten years: recall, with the model loaded", plain, 50),
        Figure("Ten years: the daemon's CPU for one recall", cpu_ms, "ms"),
        median_ms("Ten years: recall within one month", timed, 50),
    ]


async def start_up_s(home):
    began = time.perf_counter()
    async with installed.daemon(home, *installed.NO_DEVICES, *KEEP_ALL) as client:
        await client.get("/v1/history?limit=1")
        return time.perf_counter() - began


async def through_the_daemon(fresh, aged):
    starts = [(await start_up_s(fresh), await start_up_s(aged)) for _ in range(3)]
    new_s, old_s = map(statistics.median, zip(*starts, strict=True))
    figures = [
        Figure("Ten years: start-up", old_s, "s", round(new_s * 1.25, 2), f"(fresh: {new_s:.2f})")
    ]
    async with installed.daemon(aged, *installed.NO_DEVICES, *KEEP_ALL) as client:
        for name, query in ("newest", ""), ("oldest", "?offset=49950"), ("search", "?q=car+leave"):
            times = [await seconds(client.get(f"/v1/history{query}")) for _ in range(15)]
            figures.append(median_ms(f"Ten years: 50 conversations, {name}", times, 100))
        erasure = await seconds(client.request("POST", "/v1/forget", json={"minutes": 600}))
    return [*figures, Figure("Ten years: forget", erasure, "s")]


async def run():
    assert MEANING.find(Settings().offline), "run `earsight models` first"
    async with fake_gemini() as (folder, _):
        few, aged = folder / "few" / "earsight.db", folder / "aged" / "earsight.db"
        await fill(few, list(PAIRS), 0)
        figures = []
        for how, by_meaning in ("words alone", False), ("words and meaning", True):
            first, shown = await recalling(few, hit_rates, by_meaning=by_meaning)
            note = f"({first} first)"
            figures.append(
                Figure(f"Reworded questions, {how}", shown, f"of {len(PAIRS)} found", note=note)
            )
        filler = Filler()
        await fill(aged, [*PAIRS, *(filler(9) for _ in range(MEMORIES - len(PAIRS)))], TURNS)
        figures += await recalling(aged, recall_times)
        with closing(sqlite3.connect(aged)) as db:
            assert db.execute("SELECT count(*) FROM meanings").fetchone()[0] > MEMORIES
        figures.append(Figure("Ten years: database", aged.stat().st_size / 10**6, "MB"))
        return figures + await through_the_daemon(folder / "fresh", aged.parent)
