"""Text normalization: the signs around numbers become the words that a pharmacist would say.

Whole numbers stay digits, which every voice reads well. A form that could mean two things is said
as it is written, sign by sign, since a voice left to itself drops some signs and guesses at others.
"""

import re
from collections.abc import Iterable
from datetime import date
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from earsight.i18n import language_code

_FRACTIONS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅛": "1/8"}
_ORDER = list(_FRACTIONS.values())
_FRACTION = "|".join([*_FRACTIONS, *_ORDER])
_START = r"(?<![\w/½⅓⅔¼¾⅛])(?<!\d[-.,:])"
_END = r"(?!\w|[-.,:/][\d½⅓⅔¼¾⅛])"
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d"
_HALF_OF_DAY = r"[ \u202f]?(?:[AaPp][Mm]\b|[AaPp]\.[Mm]\.)"
_STRENGTHS = ("mg", "mcg", "µg", "μg")
_WIDEST_RANGE = 3
"""As a ratio. "5-325 mg" is the two strengths of one tablet."""


class _Unit(NamedTuple):
    one: str
    many: str
    gender: str = "m"


def verbalized(text: str, language: str | None) -> str:
    """In a language that has no table, the text is left to the voice."""
    if not re.search(r"[\d½⅓⅔¼¾⅛]", text):
        return text
    verbalizer = _verbalizer(language_code(language))
    return verbalizer.verbalized(text) if verbalizer else text


@cache
def _verbalizer(language: str) -> "_Verbalizer | None":
    tables = Path(__file__).with_suffix(".yaml").read_bytes()
    words = yaml.load(tables, getattr(yaml, "CSafeLoader", yaml.SafeLoader)).get(language)
    return _Verbalizer(words) if words else None


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


class _Verbalizer:
    """Each rule has a pattern, and a method that gives its words, or None if it is in doubt."""

    def __init__(self, words: dict[str, Any]) -> None:
        self._words = words
        self._units = {
            sign.replace("_", " "): _Unit(*names)
            for signs, names in words["units"].items()
            for sign in signs.split()
        }
        self._genders = {
            noun.lower(): gender
            for gender, nouns in words["counted"].items()
            for noun in nouns.split()
        }
        separator = re.escape(words["thousands"]) or "(?!)"
        self._grouped = rf"[1-9]\d{{0,2}}(?:(?:{separator}|[\u00a0\u202f])\d{{3}}| 000){{1,4}}"
        number = rf"(?:(?:{self._grouped}|\d{{1,12}})(?:[.,]\d{{1,12}})?|(?<!\.)\.\d{{1,12}})"
        amount = rf"(?:(?:\d{{1,2}} |\d{{1,2}}(?!\d))?(?:{_FRACTION})|{number})"
        unit = rf"(?:{_any_of(self._units)})(?![\w'\u2019])"
        nouns = _any_of([*self._genders, *words["periods"].split()])
        noun = rf"(?i:(?:{nouns})(?:e?s|n)?)\b"
        currency = _any_of(words["money"])
        self._noun = re.compile(rf"\)?[ -]?(?i:((?:of )?an? |de ))?({noun})")
        self._per = re.compile(rf" ?/ ?(?:({number}) ?)?(?:({unit})|({noun}))")
        measure = rf"[ \u00a0\u202f]?(?P<unit>{unit})(?P<per>(?:{self._per.pattern})*)"
        self._unit = re.compile(measure)
        self._rules = [
            (re.compile(f"{_START}{pattern}"), say)
            for pattern, say in [
                (rf"(\d{{1,4}})([-./])(\d\d?)\2(\d{{1,4}}){_END}", self._date),
                (rf"(?:(\d\d)[-./](20\d\d)|(20\d\d)[-/](\d\d)){_END}(?! ?{unit})", self._month),
                (
                    rf"({_TIME})({_HALF_OF_DAY})?(?: ?- ?({_TIME})({_HALF_OF_DAY})?)?"
                    rf"( ?(?:Uhr|h)\b)?{_END}",
                    self._time,
                ),
                (
                    rf"(?P<minus>-)?(?P<sign>{currency}) ?(?P<low>{number})"
                    rf"(?:-(?P=sign)?(?P<high>{number}))?{_END}(?! (?:[mb]|tr)illion)",
                    self._money,
                ),
                (
                    rf"(?P<minus>-)?(?P<low>{number})(?:-(?P<high>{number}))?"
                    rf"[ \u00a0\u202f]?(?P<sign>{currency})(?!\d)",
                    self._money,
                ),
                (
                    rf"(?P<minus>-(?=[\d.,]+ ?[°º℃℉]))?(?P<low>{amount})"
                    rf"(?:(?: ?(?P<low_unit>{unit}))?(?P<dash>-| - )(?P<high>{amount}))?"
                    rf"(?:(?P<bracket>\)?){measure}|{_END})",
                    self._quantity,
                ),
            ]
        ]

    def verbalized(self, text: str) -> str:
        text = re.sub(r"[\u2013\u2212](?= ?[\d½⅓⅔¼¾⅛])", "-", text.replace("\u2044", "/"))
        text = re.sub(r"(?<=\d)[x\u00d7](?=\d)", " x ", text)
        said, done = [], 0
        for start in re.finditer(r"[-$€£<>≤≥.,/]|[\d½⅓⅔¼¾⅛]+", text):
            if (at := start.start()) >= done and (found := self._read(text, at)):
                before, (words, end) = text[done:at], found
                changed = words != text[at:end]
                joined = changed and at and text[at - 1] not in " \n([\"'"
                said += [before, " " * bool(joined), words, " " * text[end : end + 1].isalnum()]
                done = end
        return re.sub(" {2,}", " ", "".join([*said, text[done:]]))

    def _read(self, text: str, at: int) -> tuple[str, int] | None:
        """The words for what begins here, and where it ends."""
        for pattern, say in self._rules:
            if (match := pattern.match(text, at)) and (words := say(match)):
                return words, match.end()
        if not (match := _WRITTEN.match(text, at)):
            return None
        end, said = match.end(), self._as_written(match[0], spelled=self._follows(match, "codes"))
        if match[0].isdecimal() and (text[at - 1 : at].isalpha() or text[end : end + 1].isalpha()):
            return None  # B12, 3rd
        if match[0][-1].isdigit() and (unit := self._unit.match(text, end)):
            rates = [self._each(unit["unit"], per) for per in self._per.finditer(unit["per"])]
            return " ".join([said, self._units[unit["unit"]].many, *rates]), unit.end()
        return said, end

    def _as_written(self, text: str, *, spelled: bool = False) -> str:
        text = re.sub("[½⅓⅔¼¾⅛]", lambda glyph: f" {_FRACTIONS[glyph[0]]} ", text)
        parts = re.findall(r"\d+|\S", text)
        words = []
        for before, part in zip(["", *parts], parts, strict=False):
            if not part.isdigit():
                words.append(self._words["signs"][part])
            elif before in (".", ",") or part[0] == "0" or len(part) > (2 if spelled else 6):
                words += part
            else:
                words.append(part)
        return " ".join(words)

    def _follows(self, match: re.Match[str], kind: str) -> bool:
        before = match.string[max(0, match.start() - 20) : match.start()].lower()
        last = before.rstrip(" .:#").split()[-1:]
        numbered = kind == "codes" and before.rstrip().endswith("#")
        return numbered or any(word in self._words[kind].split() for word in last)

    def _date(self, match: re.Match[str]) -> str | None:
        first, second, third = match.group(1, 3, 4)
        if len(first) == 4 and len(third) == 2:
            orders = {(first, second, third)}
        elif len(third) == 4 and len(first) <= 2:
            orders = {(third, second, first)}
            if not self._words["day_first"]:
                orders.add((third, first, second))
        else:
            return None
        days = {day for order in orders if (day := _valid(*order))}
        if len(days) != 1:
            return None
        day, ordinals = days.pop(), self._words["days"]
        ordinal = ordinals.get(day.day) or ordinals["other"].format(day.day)
        return self._dated("date", day, day=ordinal)

    def _month(self, match: re.Match[str]) -> str | None:
        month, year = match[1] or match[4], match[2] or match[3]
        # 2010-11 may be two years, and 10/2000 a dilution.
        if year == "2000" or (match[4] and int(month) == int(year[2:]) + 1):
            return None
        return self._dated("month", day) if (day := _valid(year, month, "1")) else None

    def _dated(self, form: str, when: date, **more: str) -> str:
        month = self._words["months"].split()[when.month - 1]
        return str(self._words[form].format(month=month, year=when.year, **more))

    def _time(self, match: re.Match[str]) -> str | None:
        if match[0] == match[1] and match[1].startswith("1:") and not self._follows(match, "at"):
            return None  # 1:20 may be a dilution
        said = []
        for time, half_of_day in filter(
            lambda pair: pair[0], [match.group(1, 2), match.group(3, 4)]
        ):
            hour, minute = map(int, time.split(":"))
            form = self._words["times"][(minute > 0) + (minute > 9)]
            form = "{h}" if half_of_day and not minute else form
            said.append(f"{form.format(h=hour, m=minute)} {(half_of_day or '').strip()}".strip())
        return f" {self._words['to']} ".join(said)

    def _money(self, match: re.Match[str]) -> str:
        names = self._words["money"][match["sign"]]
        prices = [self._price(each, names) for each in match.group("low", "high") if each]
        minus = f"{self._words['minus']} " if match["minus"] else ""
        return minus + f" {self._words['to']} ".join(prices)

    def _price(self, amount: str, names: list[str]) -> str:
        if not (parts := re.fullmatch(r"(.+)[.,](\d\d)", amount)):
            return self._counted(amount, _Unit(*names[:2]))
        whole, cents = parts[1], str(int(parts[2]))
        said = [self._counted(whole, _Unit(*names[:2]))] * (whole != "0" or cents == "0")
        said += [self._counted(cents, _Unit(*names[2:]))] * (cents != "0")
        return f" {self._words['and']} ".join(said)

    def _quantity(self, match: re.Match[str]) -> str | None:
        low, high, sign = match["low"], match["high"], match["unit"]
        following = self._noun.match(match.string, match.end())
        noun = following[2].lower() if following else ""
        if not sign and not noun and self._follows(match, "codes"):
            return None
        if high and not self._is_range(match, noun):
            return None
        for amount in filter(None, (low, high)):
            if not self._is_clear(amount, match, noun):
                return None
        if not (sign or noun or high) and len(low) > 6 and low.isdigit():
            return None  # a reference, more likely than millions
        said = [self._words["minus"]] if match["minus"] else []
        if high:
            low_unit = self._units.get(match["low_unit"])
            said += [self._counted(low, low_unit) if low_unit else self._amount(low, "")]
            said += [self._words["to"]]
        if sign:
            said += [self._counted(high or low, self._units[sign]) + match["bracket"]]
            said += [self._each(sign, per) for per in self._per.finditer(match["per"])]
        else:
            gender = "" if following and following[1] else self._gender_of(noun)  # 1/2 of a cup
            said += [self._amount(high or low, gender)]
        return " ".join(said)

    def _gender_of(self, noun: str) -> str:
        stems = noun, noun[:-1], noun[:-2]
        return next((self._genders[stem] for stem in stems if stem in self._genders), "")

    def _is_clear(self, amount: str, match: re.Match[str], noun: str) -> bool:
        """Typed with a slash, a fraction could be a date, a page or two strengths."""
        whole, fraction = _split(amount)
        if not fraction:
            return True
        # "Day 2 1/2 tablet" is half a tablet, and "11/2" may have lost a space.
        if " " in amount and (self._follows(match, "steps") or noun in self._genders):
            return False
        if "/" not in amount:
            return True
        if whole and " " not in amount:
            return False
        sign = match["unit"]
        return sign.lower() not in _STRENGTHS if sign else bool(self._gender_of(noun))

    def _is_range(self, match: re.Match[str], noun: str) -> bool:
        sign = match["unit"] or ""
        low, high = self._value(match["low"]), self._value(match["high"])
        if any(re.match(r"0\d", match[end]) for end in ("low", "high")):
            return False
        if match["low_unit"] and not sign.startswith(match["low_unit"]):
            return False
        if " " in match["dash"] and (not (sign or noun) or self._follows(match, "steps")):
            return False
        if low >= high and not match["minus"]:
            return False
        if sign.lower() in _STRENGTHS:
            return high <= _WIDEST_RANGE * low and not self._gender_of(noun)
        return bool(sign or noun) or high <= 31 or (high <= _WIDEST_RANGE * low and high < 1000)

    def _value(self, amount: str) -> Fraction:
        whole, fraction = _split(amount)
        return Fraction(self._ungrouped(whole).replace(",", ".") or 0) + Fraction(fraction or 0)

    def _ungrouped(self, number: str) -> str:
        return re.sub(f"^{self._grouped}(?!\\d)", lambda n: re.sub(r"\D", "", n[0]), number)

    def _counted(self, amount: str, unit: _Unit) -> str:
        single = amount == "1" or _split(amount)[0] == ""
        return f"{self._amount(amount, unit.gender)} {unit.one if single else unit.many}"

    def _amount(self, amount: str, gender: str) -> str:
        """`gender` is that of what is counted, and empty if nothing is."""
        words, (whole, fraction) = self._words, _split(amount)
        if not fraction:
            if amount == "1" and gender:
                return str(words["one"][gender])
            number = self._ungrouped(amount)
            return number if re.fullmatch(r"[1-9]\d*", number) else self._as_written(number)
        if whole:
            return f"{whole} {words['mixed'][_ORDER.index(fraction)]}"
        if fraction == "1/2":
            return str(words["half"].get(gender, words["half"]["m"]))
        name = words["fractions"][_ORDER.index(fraction) - 1]
        return f"{name} {words['of'] if gender else ''}".strip()

    def _each(self, sign: str, per: re.Match[str]) -> str:
        """In "5 mg/325 mg" the slash joins two strengths."""
        amount, below, noun = per.groups()
        both = below and {sign.lower(), below.lower()} <= {*_STRENGTHS}
        same = below and self._units[below] == self._units[sign]
        word = self._words["signs"]["/"] if both or same or "°" in sign else self._words["per"]
        unit = self._units[below] if below else _Unit(noun, noun)
        return f"{word} {self._counted(amount, unit) if amount else unit.one}"


_WRITTEN = re.compile(
    r"""(?x) [<>≤≥] (?=\ ?[\d.½⅓⅔¼¾⅛])
    | (?: (?<=\w) / | (?<![\w.,]) [.,] | (?<=\d\ ) - \ )?
      [\d½⅓⅔¼¾⅛]+ (?: (?:[-.,:/] | \ (?=\d/\d|[½⅓⅔¼¾⅛])) [\d½⅓⅔¼¾⅛]+ )*
      (?: \ - (?=\ \d) )?"""
)


def _split(amount: str) -> tuple[str, str]:
    """Its number and its fraction, of which one may be empty."""
    found = re.fullmatch(rf"(.*?) ?({_FRACTION})?", amount)
    assert found
    return found[1], _FRACTIONS.get(found[2], found[2] or "")


def _valid(year: str, month: str, day: str) -> date | None:
    try:
        return date(int(year), int(month), int(day)) if year[:2] in ("19", "20") else None
    except ValueError:
        return None
