"""The bundled sentences, with the user's own added to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from earsight.config import safe_yaml
from earsight.speech.grammar import BadSentences, Intent, compiled, expression, match, plain

BUNDLED = Path(__file__).with_name("en.yaml")
TRIED_FIRST = [Path(__file__).with_name(name) for name in ("modes.yaml", "calendar.yaml")]
LARGEST_FILE = 200_000
_POINT = "point"
_LEFTOVERS = {"label": "label", "name": "name", "item": "item", "new_item": "item", "list": "list"}
"""For each slot of any words, the rule `leftover_...` that it must not fit."""
_TESTED = ("one_ware", "compound", *(f"leftover_{name}" for name in _LEFTOVERS.values()))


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
        whole = _read(BUNDLED)
        for more in map(_read, TRIED_FIRST):
            whole = replace(
                whole, commands=more.commands | whole.commands, rules=whole.rules | more.rules
            )
        for path in own_files:
            _extend(whole, path)
        self.pattern = expression(whole.commands, whole.rules)
        self.likely_pattern = expression(
            whole.commands, whole.rules | whole.likely, any_words=False
        )
        self._rules = whole.rules
        self._numbers, self._units, self._lists = whole.numbers, whole.units, whole.lists
        terms = sorted([*whole.numbers, *whole.units, _POINT], key=len, reverse=True)
        figure = r"\d*\.?\d+"
        self._term = re.compile(rf"(?<!\S)(?:{figure}|{'|'.join(map(re.escape, terms))})(?= )")
        # One expression for all, each after its name, so that they share their rules.
        tests = {"test": [f"{rule} <{rule}>" for rule in dict.fromkeys(_TESTED)]}
        self._tests = expression(
            tests, whole.rules | dict.fromkeys(("before", "after", "last"), "")
        )
        compiled(self.pattern)

    def pattern_of(self, commands: Mapping[str, Sequence[str]]) -> str:
        """For other sentences than the usual ones. They may use the same rules."""
        return expression(commands, self._rules)

    def command_in(self, text: str) -> Intent | None:
        """None also if a label, a name or an item holds words that were not understood. Blocks."""
        command = match(self.pattern, text)
        slots = command.slots if command else {}
        free = (slot for slot in _LEFTOVERS if slot in slots)
        has_leftovers = any(self._fits(f"leftover_{_LEFTOVERS[s]}", slots[s]) for s in free)
        return None if has_leftovers else command

    def wares(self, words: str) -> list[str]:
        """Milk and quinoa are two, but "half and half" and "mac and cheese" are one each."""
        wares: list[str] = []
        for listed in re.split(r", (?:and )?", words):
            first, *others = listed.split(" and ")
            wares.append(before := first)
            for part in others:
                ends = (f"{before.split()[-1]} and {part}", f"{before} and {part}")
                starts = (" ".join(each.split()[:n]) for each in ends for n in (3, 4, 5))
                is_known = self._fits("one_ware", before) or self._fits("one_ware", part)
                if is_known and not any(self._fits("compound", each) for each in starts):
                    wares.append(part)
                else:
                    wares[-1] += f" and {part}"
                before = part
        return wares

    def list_in(self, slots: Mapping[str, str]) -> str:
        if "notes" in slots:
            return "notes"
        words = slots.get("list", "to do" if slots.keys() & {"to_do", "task", "done"} else "")
        return self._lists.get(plain(words).strip(), words.casefold())

    def number(self, words: str) -> float:
        """A fraction is taken out of a hundred, as in "half volume"."""
        number = self.amount(words)
        return number * 100 if number < 1 else number

    def seconds(self, words: str) -> float:
        """In "an hour and a half" no number counts the hour, and no unit follows the half."""
        total = unit = 0.0
        count: list[str] = []
        for term in self._terms(words):
            if term in self._units:
                unit = self._units[term]
                total, count = total + (self._sum(count) if count else 1) * unit, []
            else:
                count.append(term)
        return total + self._sum(count) * unit

    def amount(self, words: str) -> float:
        return self._sum(self._terms(words))

    def has_number(self, words: str) -> bool:
        return any(term not in self._units for term in self._terms(words))

    def has_unit(self, words: str) -> bool:
        return any(term in self._units for term in self._terms(words))

    def _fits(self, rule: str, words: str) -> bool:
        return compiled(self._tests).fullmatch(plain(f"{rule} {words}")) is not None

    def _terms(self, words: str) -> list[str]:
        return self._term.findall(plain(words))

    def _sum(self, terms: Sequence[str]) -> float:
        total, scale = 0.0, 1.0
        for term in terms:
            if term == _POINT:
                scale = 0.1
            elif term in self._numbers and self._numbers[term] == 100:
                total = (total or 1) * 100
            elif term in self._numbers or term not in self._units:
                total += scale * (self._numbers[term] if term in self._numbers else float(term))
        return round(total, 6)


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
