"""Chooses among the recogniser's guesses, and says when none is clear enough to act on. No I/O.

Scores are natural logarithms: a lead of 1.5 means 4.5 times as likely, and one of 3 means 20.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from earsight.commands.recogniser import CLOSE, Expected, Guess
from earsight.commands.sentences import PROSE, Command, match, plain

if TYPE_CHECKING:
    from earsight.commands.language import Language

UNCLEAR = "(unclear) "

_LIKELY, _POSSIBLE = 5, 2
"""The head starts of commands. Any more, and other talk becomes one."""
_TELLING_WORDS = 3
"""A command of fewer words is more easily heard by chance, so it loses 1 for each that it lacks."""
_LEAD = 1.5
_LEAST, _LEAST_FOR_A_WORD = -10, -0.8
_NAMES = ("item", "ware", "name")


@dataclass(frozen=True)
class _Reading:
    guess: Guess
    command: Command | None

    @property
    def score(self) -> float:
        if not self.command:
            return self.guess.score
        if self.command.name == "recall_if_known":  # which fits many a question for Gemini
            return self.guess.log_probability
        dictated = " ".join(self.command.slots.get(slot, "") for slot in PROSE)
        telling = _count(self.guess.text) - _count(dictated)
        return self.guess.score - max(0, _TELLING_WORDS - telling)


def expected(language: "Language") -> list[Expected]:
    return [Expected(language.likely_pattern, _LIKELY), Expected(language.pattern, _POSSIBLE)]


def words_of(guesses: Sequence[Guess], language: "Language") -> str:
    """The best guess, after `UNCLEAR` if it is a command that might have been another. Blocks."""
    if not guesses:
        return ""
    readings = [_Reading(guess, match(language.pattern, guess.text)) for guess in guesses]
    best = max(readings, key=lambda reading: reading.score)
    guess, command = best.guess, best.command
    if not command:
        return guess.text
    dictated = guess.head_start < _LIKELY
    # Anything fits a note or an item, so only the model's own doubt can keep nonsense out.
    least = _LEAST_FOR_A_WORD * _count(guess.text) if dictated else _LEAST
    lead = CLOSE if dictated and command.slots.keys() & {*_NAMES, "list"} else _LEAD
    close = (each.command for each in readings if each.score > best.score - lead)
    actions = {_action(each, language) for each in close if each}
    return UNCLEAR + guess.text if guess.log_probability < least or len(actions) > 1 else guess.text


def _action(command: Command, language: "Language") -> Hashable:
    """What would be done, however it was put. The wording of a note or a label is no part of it."""
    slots = command.slots
    return (
        command.name,
        language.seconds(slots.get("duration", "")),
        language.number(slots.get("level", "")),
        language.moment(slots, datetime.now()),
        plain(language.list_in(slots)),
        plain(" ".join(slots.get(slot, "") for slot in _NAMES)),
    )


def _count(text: str) -> int:
    return len(plain(text).split())
