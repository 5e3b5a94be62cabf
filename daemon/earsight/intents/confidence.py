"""Chooses among the recogniser's guesses, and says when none is clear enough to act on. No I/O.

Scores are natural logarithms: a lead of 1.5 means 4.5 times as likely, and one of 3 means 20.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from earsight import clock
from earsight.intents.context import NotDone
from earsight.intents.when import when
from earsight.speech.grammar import PROSE, Intent, match, plain
from earsight.speech.recognizer import Expected, Hypothesis

if TYPE_CHECKING:
    from earsight.intents.language import Language

UNCLEAR = "(unclear) "

_LIKELY, _POSSIBLE = 7, 3
"""Biasing bonuses (`head_start`) of commands. With more, other talk would become one."""
UNADDRESSED = 3
"""The head start of the few commands that are heard with no wake word."""
_LEAST_UNADDRESSED = (-4, -5.5, -7)
"""For one word, two, and more. "Text" is nearly "next", and "go black" nearly "go back"."""
_TELLING_WORDS = 3
"""A command of fewer words is more easily heard by chance, so it loses 1 for each that it lacks."""
_LEAD, _LEAD_OF_A_NAME = 1.5, 3
_LEAST, _LEAST_FOR_A_WORD, _LEAST_FOR_A_NAME = -10, -0.8, -4
_PLAIN, _PLAINLY_LIKELIER = -2, 3
_NEARLY_AS_LIKELY = 2
_NAMES = ("item", "new_item", "ware", "name")


@dataclass(frozen=True)
class _Reading:
    """All of the guesses that come to the same, such as "ten minutes" and "10 minutes"."""

    command: Intent | None
    action: Hashable
    guesses: list[Hypothesis]

    @property
    def text(self) -> str:
        return max(self.guesses, key=lambda guess: guess.score).text

    @property
    def is_talk(self) -> bool:
        """`recall_if_known` fits many a question for Gemini, and does no harm."""
        return not self.command or self.command.name == "recall_if_known"

    @property
    def head_start(self) -> float:
        return 0 if self.is_talk else max(guess.head_start for guess in self.guesses)

    @property
    def log_probability(self) -> float:
        """Each model may write it in its own way."""
        by_model = zip(*(guess.log_probabilities for guess in self.guesses), strict=True)
        return fmean(map(max, by_model))

    @property
    def score(self) -> float:
        return self.log_probability + self.head_start

    @property
    def handicap(self) -> int:
        telling = _count(self.text) - _count(_prose(self.command)) if self.command else 0
        return 0 if self.is_talk else max(0, _TELLING_WORDS - telling)

    def is_cut_from(self, other: "_Reading") -> bool:
        """Or "what time is it in Tokyo" would lose to its own beginning."""
        ours, theirs = plain(self.text), plain(other.text)
        is_start = theirs.startswith(ours) and ours != theirs
        return is_start and other.log_probability > self.log_probability - _NEARLY_AS_LIKELY


def expected(language: "Language") -> list[Expected]:
    return [Expected(language.likely_pattern, _LIKELY), Expected(language.pattern, _POSSIBLE)]


def words_of(guesses: Sequence[Hypothesis], language: "Language") -> str:
    """The best guess, after `UNCLEAR` if it is a command that might have been another. Blocks."""
    readings = _readings(guesses, language, language.pattern)
    readings = [each for each in readings if not any(map(each.is_cut_from, readings))]
    if not readings:
        return ""
    best = max(readings, key=lambda reading: reading.score - reading.handicap)
    return best.text if best.is_talk or _is_clear(best, readings) else UNCLEAR + best.text


def command_among(guesses: Sequence[Hypothesis], pattern: str, language: "Language") -> str:
    """The best guess, if it fits the pattern and no other command comes close. Blocks."""
    readings = _readings(guesses, language, pattern)
    varied = [each for each in readings if len({*plain(each.text).split()}) > 1]  # not "next, next"
    readings = [each for each in readings if not any(map(each.is_cut_from, varied))]
    best = max(readings, key=lambda reading: reading.score, default=None)
    if not best or not best.command:
        return ""
    if best.log_probability < min(_LEAST_UNADDRESSED[: _count(best.text)]):
        return ""
    return best.text if _leads(best, readings, _LEAD) else ""


def _is_clear(best: _Reading, readings: Sequence[_Reading]) -> bool:
    # If both models are sure of "the news", no head start makes it "the notes".
    plainly = max(_PLAIN, best.log_probability + _PLAINLY_LIKELIER)
    if any(each.is_talk and each.log_probability > plainly for each in readings):
        return False
    # Anything fits a note or an item, so only the models' own confidence can keep nonsense out.
    least: float
    if best.head_start == _LIKELY:
        least, lead = _LEAST, _LEAD
    elif best.command and best.command.slots.keys() & {*_NAMES, "list"}:
        least, lead = _LEAST_FOR_A_NAME, _LEAD_OF_A_NAME
    else:
        least, lead = _LEAST_FOR_A_WORD * _count(best.text), _LEAD
    return best.log_probability >= least and _leads(best, readings, lead)


def _leads(best: _Reading, readings: Sequence[_Reading], lead: float) -> bool:
    rivals = (each for each in readings if each.command and each.score > best.score - lead)
    return all(each.action == best.action for each in rivals)


def _readings(guesses: Sequence[Hypothesis], language: "Language", pattern: str) -> list[_Reading]:
    alike: dict[Hashable, _Reading] = {}
    for guess in guesses:
        command = match(pattern, guess.text)
        action = command and _action(command, language)
        key = action, plain(_prose(command) if command else guess.text)
        alike.setdefault(key, _Reading(command, action, [])).guesses.append(guess)
    return list(alike.values())


def _prose(command: Intent) -> str:
    return " ".join(command.slots.get(slot, "") for slot in PROSE)


def _action(command: Intent, language: "Language") -> Hashable:
    """What would be done, however it was put. The wording of a note or a label is no part of it."""
    slots = command.slots
    return (
        command.name,
        language.seconds(slots.get("duration", "")),
        language.seconds(slots.get("length", "")),
        language.number(slots.get("level", "")),
        language.amount(slots.get("speed", "")),
        _time(slots, language),
        "alarm" in slots and command.name != "set_reminder",
        plain(language.list_in(slots)),
        plain(" ".join(slots.get(slot, "") for slot in _NAMES)).replace(" ", ""),
    )


def _time(slots: Mapping[str, str], language: "Language") -> Hashable:
    try:
        return when(slots, language, clock.local())
    except NotDone:
        return plain(slots.get("date", "")), "tomorrow" in slots


def _count(text: str) -> int:
    return len(plain(text).split())
