"""Erases chosen turns from the history, and from all else that holds their words."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from earsight.history.writer import HistoryWriter
from earsight.ports import Talk
from earsight.store import Store

_CHOSEN = "question IN (SELECT value FROM json_each(:questions))"
# A task needs its calls so as to repeat none, and an effect that is in doubt must still be told.
_OWN_CALLS = f"""DELETE FROM calls WHERE {_CHOSEN}
    AND question NOT LIKE 'task-%' AND NOT (untold AND outcome = 'unknown')"""
# A result of `recall` names each turn that it quotes. One from 0.1.0 has only the text to go by.
_QUOTING_CALLS = f"""DELETE FROM calls WHERE tool = 'recall' AND EXISTS (
    SELECT 1 FROM json_each(response, '$.output.found')
    WHERE json_extract(value, '$.turn') IN (SELECT id FROM turns WHERE {_CHOSEN})
        OR substr(json_extract(value, '$.text'), 1, 100)
        IN (SELECT substr(heard || char(10) || said, 1, 100) FROM turns WHERE {_CHOSEN}))"""


@dataclass
class TurnEraser:
    store: Store
    writer: HistoryWriter
    talk: Talk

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

        with self.talk.held_back():
            await self.writer.settle()
            questions = await self.store.transact(choose)
            async with self.store.erasing():
                await self.talk.erase(questions)
                await self.store.transact(delete)
