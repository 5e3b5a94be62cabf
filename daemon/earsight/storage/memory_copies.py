"""Finds where a memory's text has spread. It blocks, so call it inside a transaction."""

import json
import sqlite3
from dataclasses import dataclass
from math import inf
from typing import Any

from earsight.i18n import msg
from earsight.storage.search import content_words
from earsight.types import NotFound

CONTEXT_S = 30 * 60
"""The model knows what was said until there has been so long a pause."""
_QUOTED = 100  # in a result of `recall` from 0.1.0, only its first characters identify a turn

_STORED_IT = """SELECT question FROM calls WHERE tool = 'remember' AND (
    json_extract(arguments, '$.text') = :text
    OR question IN (SELECT question FROM turns WHERE ended_at >= :at AND at <= :at))"""
_FOUND_IT = """(tool = 'undo' AND instr(
    json_extract(response, '$.output'), 'Remembered ' || substr(:text, 1, 100)
) OR tool IN ('recall', 'agent_recall') AND EXISTS (
    SELECT 1 FROM json_each(response, '$.output.found')
    WHERE json_extract(value, '$.id') = :id AND json_extract(value, '$.kind') != 'task'))"""
# The device also searches for questions that it then leaves to Gemini, or to the queue.
_MODEL_WAS_GIVEN_IT = f"""SELECT question FROM calls WHERE {_FOUND_IT}
    AND question NOT LIKE 'task-%' AND coalesce(
        (SELECT max(answered_by != 'device') FROM turns WHERE turns.question = calls.question),
        question NOT IN (SELECT id FROM waiting_questions))"""
_TURNS_SINCE = f"""SELECT *, (
        SELECT json_group_array(coalesce(
            json_extract(value, '$.turn'), substr(json_extract(value, '$.text'), 1, {_QUOTED})))
        FROM calls, json_each(response, '$.output.found')
        WHERE calls.question = turns.question AND tool = 'recall'
    ) AS recalled,
    question IN (SELECT question FROM calls WHERE {_FOUND_IT}) AS found_it
    FROM turns WHERE ended_at >= :at - {CONTEXT_S} ORDER BY id"""


@dataclass(frozen=True)
class _Overlap:
    """How much of a memory one turn holds."""

    whole: set[str]
    heard: set[str]
    said: set[str]

    @property
    def adds_a_word(self) -> bool:
        """The reply has a word of it that the question did not supply."""
        return bool(self.said - self.heard)

    @property
    def gives_it_away(self) -> bool:
        held = self.heard | self.said
        has_its_number = any(len(word) > 3 and not word.isalpha() for word in held)
        has_most = self.adds_a_word and 2 * len(held) > len(self.whole)
        return has_its_number or has_most or len(held) == len(self.whole) > 1


def questions_that_drew_on(db: sqlite3.Connection, id: int) -> set[str]:
    """Those that stored it or were given it, whatever was said. And those that repeat it, at a
    time when the model knew it: from the prompt, from the turns before, or from a recalled turn.
    """
    memory = _memory(db, id)
    words = content_words(memory["text"])
    sql = f"{_STORED_IT} UNION {_MODEL_WAS_GIVEN_IT}"
    questions = {question for (question,) in db.execute(sql, memory)}
    quotes: set[int | str] = set()
    conversations: set[int] = set()
    known_until = inf if memory["preference"] else memory["at"] + CONTEXT_S
    follows_one = False
    for turn in db.execute(_TURNS_SINCE, memory):
        recalled = turn["found_it"] or not quotes.isdisjoint(json.loads(turn["recalled"]))
        at_hand = recalled or follows_one or turn["conversation"] in conversations
        follows_one = turn["question"] in questions
        if not (follows_one or at_hand or turn["at"] <= known_until):
            continue
        known_until = max(known_until, turn["ended_at"] + CONTEXT_S)
        heard, said = (words & content_words(turn[side]) for side in ("heard", "said"))
        overlap = _Overlap(words, heard, said)
        if follows_one := follows_one or overlap.gives_it_away or (at_hand and overlap.adds_a_word):
            questions.add(turn["question"])
            conversations.add(turn["conversation"])
            quotes |= {turn["id"], f"{turn['heard']}\n{turn['said']}"[:_QUOTED]}
    return questions


def erase_calls_of(db: sqlite3.Connection, id: int) -> None:
    """The calls that stored or found it."""
    stored_it = "tool = 'remember' AND json_extract(arguments, '$.text') = :text"
    db.execute(f"DELETE FROM calls WHERE ({stored_it}) OR ({_FOUND_IT})", _memory(db, id))


def _memory(db: sqlite3.Connection, id: int) -> dict[str, Any]:
    sql = "SELECT id, at, text, preference FROM memories WHERE id = ?"
    if row := db.execute(sql, [id]).fetchone():
        return dict(row)
    raise NotFound(msg("There is no memory {id}.", id=id))
