"""Erases all that was kept since a moment, or chosen turns, and says what is beyond its reach."""

import asyncio
import json
import sqlite3
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from earsight import clock
from earsight.clock.timeline import Cutoff
from earsight.config.settings import LONGEST_FORGET_MINUTES
from earsight.conversation.conversation import Conversation
from earsight.events import Bus, Changed
from earsight.i18n import joined, listed, msg, plural, reworded, sentences
from earsight.storage.database import Store
from earsight.storage.history import HistoryWriter

MOST_NAMED = 4
UNKNOWN_AGE = msg(
    "I kept what is from before a restart with the clock in doubt, since I cannot tell its age. "
    "To erase that too, forget all."
)

_COUNTS = """WITH span (since) AS (VALUES (?)) SELECT
    (SELECT count(*) FROM turns WHERE ended_at >= since) AS turns,
    (SELECT count(*) FROM voiceprint WHERE at >= since) AS voiceprints,
    (SELECT count(*) FROM memories WHERE at >= since) AS memories,
    (SELECT count(*) FROM list_items WHERE added_at >= since) AS list_items,
    (SELECT count(*) FROM tasks WHERE at >= since AND NOT erased) AS tasks
    FROM span"""

_CHOSEN = "question IN (SELECT value FROM json_each(:questions))"
# A task needs its calls so as to repeat none, and an effect that is in doubt must still be told.
_OWN_CALLS = f"""DELETE FROM calls WHERE {_CHOSEN}
    AND question NOT LIKE 'task-%' AND NOT (untold AND outcome = 'unknown')"""
# A result of `recall` names each turn that it quotes. One from 0.1.0 has only the text to go by.
_QUOTING_CALLS = f"""DELETE FROM calls WHERE tool IN ('recall', 'agent_recall') AND EXISTS (
    SELECT 1 FROM json_each(response, '$.output.found')
    WHERE json_extract(value, '$.turn') IN (SELECT id FROM turns WHERE {_CHOSEN})
        OR substr(json_extract(value, '$.text'), 1, 100)
        IN (SELECT substr(heard || char(10) || said, 1, 100) FROM turns WHERE {_CHOSEN}))"""


@dataclass(frozen=True)
class Erasure:
    erased: Mapping[str, int]
    left_at_google: int
    """Stored interactions and environments that could not be deleted yet."""
    already_sent: Sequence[Mapping[str, Any]]
    exact: bool
    """If not, something may have been kept because its age is not known."""
    scrub_notice: str

    @property
    def message(self) -> str:
        things = _in_words(self.erased)
        return sentences(
            msg("Erased {things}.", things=things) if things else "",
            msg("Erased. Nothing had been stored.") if self.exact and not things else "",
            "" if self.exact else UNKNOWN_AGE,
            self.scrub_notice,
            msg("What Google stores of it could not be deleted yet; I will keep trying.")
            if self.left_at_google
            else "",
            _sent(self.already_sent),
        )


@dataclass(frozen=True)
class Preview:
    counts: Mapping[str, int]

    @property
    def message(self) -> str:
        return f"This erases {_in_words(self.counts) or 'nothing that is stored'}, for good."


@dataclass
class Eraser:
    conversation: Conversation
    store: Store
    bus: Bus
    stores: Mapping[str, Callable[[float], Awaitable[int]]]
    """Each deletes what it has kept since a moment, and counts it."""
    clear_google: Callable[[], Awaitable[int]]
    sent_since: Callable[[float], Awaitable[Sequence[Mapping[str, Any]]]]
    counters: Mapping[str, Callable[[float], Awaitable[int]]] = field(default_factory=dict)
    """For the preview, of what is kept outside the database."""

    async def preview(self, minutes: float) -> Preview:
        since = cutoff_of(minutes).since
        (row,) = await self.store.execute(_COUNTS, since)
        files = {name: await count(since) for name, count in self.counters.items()}
        return Preview(dict(row) | files)

    async def forget_last(self, minutes: float) -> Erasure:
        return await self.forget(cutoff_of(minutes))

    async def forget(self, cutoff: Cutoff) -> Erasure:
        """Raises `StoreError`. Once begun it goes on, even if its caller leaves."""
        return await asyncio.shield(self._forget(*cutoff))

    async def _forget(self, since: float, exact: bool) -> Erasure:
        with self.conversation.held_back():
            async with self.store.erasing():
                await self.conversation.forget(since)
                erased = {name: await forget(since) for name, forget in self.stores.items()}
                await self.store.scrub()  # a copy may hold what the database no longer does
        self.bus.publish(Changed("history"))
        sent = await self.sent_since(since)
        return Erasure(erased, await self.clear_google(), sent, exact, self.store.scrub_notice)


def cutoff_of(minutes: float) -> Cutoff:
    """The longest span means all, and so needs no clock."""
    if minutes >= LONGEST_FORGET_MINUTES:
        return Cutoff(0, exact=True)
    return clock.read().within(minutes * 60)


@dataclass
class TurnEraser:
    store: Store
    writer: HistoryWriter
    conversation: Conversation
    bus: Bus

    async def erase(
        self,
        choose: Callable[[sqlite3.Connection], set[str]],
        also: Callable[[sqlite3.Connection], object] = lambda db: None,
    ) -> None:
        """Erase the turns of the questions whose ids `choose` gives, in one transaction with
        `also`. If either raises, no turn is erased.
        """

        def delete(db: sqlite3.Connection) -> None:
            chosen = {"questions": json.dumps([*questions])}
            also(db)
            db.execute(_QUOTING_CALLS, chosen)
            db.execute(_OWN_CALLS, chosen)
            db.execute(f"DELETE FROM turns WHERE {_CHOSEN}", chosen)

        with self.conversation.held_back():
            await self.writer.settle()
            questions = await self.store.transact(choose)
            async with self.store.erasing():
                await self.conversation.erase(questions)
                await self.store.transact(delete)
        self.bus.publish(Changed("history"))


def _in_words(counts: Mapping[str, int]) -> str:
    n = Counter(counts)
    words = {
        "turns": plural("{count} turn", "{count} turns", n["turns"]),
        "memories": plural("{count} memory", "{count} memories", n["memories"]),
        "list_items": plural("{count} list item", "{count} list items", n["list_items"]),
        "tasks": plural("{count} task", "{count} tasks", n["tasks"]),
        "photos": plural("{count} photo", "{count} photos", n["photos"]),
        "notes": plural("{count} transcript", "{count} transcripts", n["notes"]),
        "voiceprints": plural("{count} voiceprint", "{count} voiceprints", n["voiceprints"]),
    }
    return joined(", ", (text for name, text in words.items() if n[name]))


def _sent(totals: Sequence[Mapping[str, Any]]) -> str:
    if not totals:
        return msg("Nothing had left the device.")
    names = list(dict.fromkeys(each["to"] for each in totals))
    if others := names[MOST_NAMED:]:
        names[MOST_NAMED:] = [plural("{count} other", "{count} others", len(others))]
    seconds = round(sum(each["sound_s"] for each in totals))
    frames = sum(each["frames"] for each in totals)
    what = [
        plural("{count} second of sound", "{count} seconds of sound", seconds) if seconds else "",
        plural("{count} picture", "{count} pictures", frames) if frames else "",
        msg("text"),
    ]
    to = reworded(" and ".join(names), listed(names))
    return msg("Already sent to {names}: {what}.", names=to, what=joined(", ", what))
