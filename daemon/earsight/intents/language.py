"""The bundled sentences, with the user's own added to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from earsight.config import safe_yaml
from earsight.speech.grammar import BadSentences, compiled, expression, plain

BUNDLED = Path(__file__).with_name("en.yaml")
MODES = Path(__file__).with_name("modes.yaml")
LARGEST_FILE = 200_000
_LONGEST_NAP = timedelta(hours=3)


@dataclass(frozen=True)
class _File:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    commands: dict[str, list[str]] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)
    likely: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    units: dict[str, float] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)


class Language:
    def __init__(self, own_files: Sequence[Path] = ()) -> None:
        """Blocks. Raises `BadSentences`."""
        whole, modes = _read(BUNDLED), _read(MODES)
        whole = replace(
            whole, commands=modes.commands | whole.commands, rules=whole.rules | modes.rules
        )
        for path in own_files:
            _extend(whole, path)
        self.pattern = expression(whole.commands, whole.rules)
        self.likely_pattern = expression(
            whole.commands, whole.rules | whole.likely, any_words=False
        )
        self._rules = whole.rules
        self._numbers, self._units, self._lists = whole.numbers, whole.units, whole.lists
        terms = sorted([*whole.numbers, *whole.units], key=len, reverse=True)
        self._term = re.compile(rf"\b(?:\d+(?:\.\d+)?|{'|'.join(map(re.escape, terms))})\b")
        compiled(self.pattern)

    def pattern_of(self, commands: Mapping[str, Sequence[str]]) -> str:
        """For other sentences than the usual ones. They may use the same rules."""
        return expression(commands, self._rules)

    def list_in(self, slots: Mapping[str, str]) -> str:
        if "notes" in slots:
            return "notes"
        words = slots.get("list", "to do" if slots.keys() & {"to_do", "task", "done"} else "")
        return self._lists.get(plain(words).strip(), words.casefold())

    def number(self, words: str) -> float:
        """A fraction is taken out of a hundred, as in "half volume"."""
        number = self._sum(words)
        return number * 100 if number < 1 else number

    def seconds(self, words: str) -> float:
        """In "an hour and a half" no number counts the hour, and no unit follows the half."""
        total = amount = unit = 0.0
        counted = False
        for term in self._terms(words):
            if term in self._units:
                unit = self._units[term]
                total, amount, counted = total + (amount if counted else 1) * unit, 0, False
            else:
                amount, counted = amount + self._value(term), True
        return total + amount * unit

    def moment(self, slots: Mapping[str, str], now: datetime) -> datetime | None:
        """The next time that the clock will show this, or None if no clock can."""
        digits, _, minutes = slots.get("hour", "12").replace(".", ":").partition(":")
        if digits.isdecimal() and len(digits) > 2:  # 630 is 6:30
            digits, minutes = digits[:-2], digits[-2:]
        hour, minute = self._sum(digits), self._sum(slots.get("minute", minutes))
        minute = minute * 60 if minute < 1 else minute  # half, or a quarter
        if hour > 23 or minute > 59:
            return None
        offset = timedelta(minutes=-minute if "to_the_hour" in slots else minute)
        midnight = datetime.combine(now, time())
        hours = _hours(int(hour), slots, written_in_full=digits.startswith("0"))
        moments = [
            moment
            for day in ((1,) if "tomorrow" in slots else (0, 1))
            for each in hours
            if (moment := midnight + timedelta(days=day, hours=each) + offset) > now
        ]
        if "asleep" in slots and len(hours) > 1:  # "wake me at seven" is seldom for the evening
            moments = [each for each in moments if each.hour < 17 or each - now <= _LONGEST_NAP]
        return next(iter(moments), None)

    def _sum(self, words: str) -> float:
        return sum(map(self._value, self._terms(words)))

    def _terms(self, words: str) -> list[str]:
        return self._term.findall(plain(words))

    def _value(self, term: str) -> float:
        return self._numbers[term] if term in self._numbers else float(term)


def _hours(hour: int, slots: Mapping[str, str], *, written_in_full: bool) -> tuple[int, ...]:
    """What an hour may mean, on a clock of 24."""
    early, late = hour % 12, hour % 12 + 12
    if hour > 12 or written_in_full:
        return (hour,)
    if "midnight" in slots or ("night" in slots and early < 6):
        return (early,)
    if slots.keys() & {"pm", "noon", "night"}:
        return (late,)
    if "am" in slots:
        return (early,)
    if "tomorrow" in slots:  # an alarm at six is for the morning, and a reminder for the evening
        is_alarm = "waking" in slots or "asleep" in slots
        return (early,) if early > 6 or (early and is_alarm) else (late,)
    return early, late


def _read(path: Path) -> _File:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BadSentences(f"{path} is over {LARGEST_FILE:,} bytes")
        return TypeAdapter(_File).validate_python(safe_yaml.load(path.read_bytes()) or {})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadSentences(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (OSError, yaml.YAMLError, safe_yaml.TooManyAliases) as error:
        raise BadSentences(f"{path}: {' '.join(str(error).split())}") from None


def _extend(whole: _File, path: Path) -> None:
    more = _read(path)
    for name, templates in more.commands.items():
        if name not in whole.commands:
            raise BadSentences(f"{path}: there is no command {name!r}")
        whole.commands[name] += templates
    for rules, added in (whole.rules, more.rules), (whole.likely, more.likely):
        for name, template in added.items():
            rules[name] = f"{rules[name]} | {template}" if name in rules else template
    whole.numbers.update({plain(word).strip(): n for word, n in more.numbers.items()})
    whole.units.update({plain(word).strip(): n for word, n in more.units.items()})
    whole.lists.update({plain(word).strip(): name for word, name in more.lists.items()})
