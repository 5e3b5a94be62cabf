"""One language: its gettext catalogue, and its dates and numbers. English never imports this."""

import gettext
import math
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import regex
from babel import Locale, UnknownLocaleError, dates, lists, numbers, units
from babel.core import get_global, parse_locale
from babel.messages import pofile

from earsight.i18n import Message, Span, msg

FOLDER = Path(__file__).parent

_PLACEHOLDER = regex.compile(r"\{(\w+)\}")
_VALUE = r"((?:(?![.] ).){1,300}?)"
"""It does not run on into the next sentence."""
_ONE = {
    "day": msg("one day"),
    "hour": msg("one hour"),
    "minute": msg("one minute"),
    "second": msg("one second"),
}
"""A voice would read the 1 in "1 Stunde" as "eins"."""
_SCRIPTS = {"Latn": "", "Jpan": "Hira Kana", "Hans": "Hani", "Hant": "Hani", "Kore": "Hang"}
"""Where CLDR's name is not one Unicode script. No voice reads the rare Latin letters, and the
Japanese one calls each kanji "Chinese letter"."""


class MessageCatalog:
    def __init__(self, language: str, file: Path | None) -> None:
        self.exists = file is not None
        self._locale = _locale(language)
        self._forms: dict[str, tuple[str, ...]] = {}
        if file:
            with file.open(encoding="utf-8-sig") as lines:
                entries = pofile.read_po(lines)
            self._form_for = gettext.c2py(entries.plural_expr)
            for entry in entries:
                if entry.id and entry.string and not entry.fuzzy:
                    self._forms[_all(entry.id)[0]] = _all(entry.string)

    def render(self, message: Message) -> list[Span]:
        """One span for each change of voice."""
        merged: list[Span] = []
        for span in message.render(self):
            if merged and (span.english == merged[-1].english or not _has_words(span.text)):
                merged[-1] = merged[-1]._replace(text=merged[-1].text + span.text)
            else:
                merged.append(span)
        return merged

    def native_letters(self, text: str) -> set[str]:
        likely = get_global("likely_subtags").get(self._locale.language, "en_Latn")
        script = parse_locale(likely)[2] or "Latn"
        names = _SCRIPTS.get(script, script).split()
        return {char for name in names for char in regex.findall(rf"\p{{scx={name}}}", text)}

    def get(self, template: str, count: float | None = None) -> str | None:
        if not (forms := self._forms.get(template)):
            return None
        return forms[0 if count is None else self._form_for(math.ceil(count))] or None

    def template_of(self, english: str) -> tuple[str | None, dict[str, str]]:
        """The most specific whole message that gives this text, and what its placeholders hold."""
        sentences = (each for each in self._forms if each[:1].isupper() or each.endswith("."))
        for template in sorted(sentences, key=lambda each: -len(_PLACEHOLDER.sub("", each))):
            literals = _PLACEHOLDER.split(template)[::2]
            if english.startswith(literals[0]) and english.endswith(literals[-1]):
                pattern = _VALUE.join(map(regex.escape, literals))
                if found := regex.fullmatch(pattern, english):
                    names = _PLACEHOLDER.findall(template)
                    return template, dict(zip(names, found.groups(), strict=True))
        return None, {}

    def number(self, written: str) -> str:
        """Thousands are not grouped: in many languages that comma would be a decimal one."""
        return written.replace(",", "").replace(".", numbers.get_decimal_symbol(self._locale))

    def duration(self, counts: Mapping[str, int]) -> str:
        parts = [
            (count == 1 and self.get(_ONE[unit]))
            or units.format_unit(count, f"duration-{unit}", format="0", locale=self._locale)
            for unit, count in counts.items()
        ]
        return lists.format_list(parts, locale=self._locale)

    def date(self, moment: datetime, skeleton: str) -> str:
        """Babel gives the nearest pattern, whose names may be short ones that no voice can read."""
        patterns = self._locale.datetime_skeletons
        fields = dates.tokenize_pattern(
            patterns[dates.match_skeleton(skeleton, patterns) or skeleton].pattern
        )
        for index, (kind, field) in enumerate(fields):
            if kind == "field" and (field[0] in "Ec" or (field[0] in "ML" and field[1] == 3)):
                fields[index] = kind, (field[0], 4)
        return dates.format_datetime(moment, dates.untokenize_pattern(fields), locale=self._locale)


@lru_cache(maxsize=2)
def load(language: str) -> MessageCatalog:
    """For `pt-BR` it is `pt_BR.po`, or else `pt.po`. With neither, it is empty."""
    files = {file.stem.lower(): file for file in FOLDER.glob("*.po")}
    name = language.lower().replace("-", "_")
    return MessageCatalog(language, files.get(name) or files.get(name.partition("_")[0]))


def _locale(language: str) -> Locale:
    for name in language, language.partition("-")[0]:
        try:
            return Locale.parse(name, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("en")


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _all(forms: str | tuple[str, ...] | list[str]) -> tuple[str, ...]:
    return (forms,) if isinstance(forms, str) else tuple(forms)
