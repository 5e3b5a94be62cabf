"""What the device says aloud: English text that can also be rendered in the wearer's language.

A `Message` is a `str`, so the model, the log and the API get English. Only the speaker renders it.
`+`, `joined` and `str(error)` keep a message. An f-string or a `str` method leaves plain English.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from string import Formatter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from earsight.i18n.catalog import Catalog


class Span(NamedTuple):
    text: str
    english: bool = False
    """The catalogue lacks it, so it needs the English voice."""


class Message(str):
    render: Callable[["Catalog"], Iterable[Span]]

    def __new__(cls, english: str, render: Callable[["Catalog"], Iterable[Span]]) -> Self:
        message = super().__new__(cls, english)
        message.render = render
        return message

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> "Message":
        return joined("", [self, other])

    def __radd__(self, other: str) -> "Message":
        return joined("", [other, self])

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self[:],)


def msg(template: str, /, **values: object) -> Message:
    """The template is a literal, with named placeholders. A value may itself be a message."""
    return Message(
        "".join(span.text for span in _filled(template, values, None, english=True)),
        lambda catalog: _translated(catalog.get(template), template, values, catalog),
    )


def plural(one: str, many: str, count: float, /, **values: object) -> Message:
    """Both templates may hold `{count}`."""
    template, values = one if count == 1 else many, {"count": count, **values}
    return Message(
        msg(template, **values),
        lambda catalog: _translated(catalog.get(one, count), template, values, catalog),
    )


def verbatim(text: str) -> Message:
    """Words of the wearer or the model, which are said in the wearer's voice."""
    return joined("", [text])


def joined(separator: str, parts: Iterable[str]) -> Message:
    """Empty parts are left out."""
    kept = [each for part in parts if part for each in (separator, part)][1:]
    return Message("".join(kept), lambda catalog: (s for p in kept if p for s in spans(p, catalog)))


def sentences(*parts: str) -> Message:
    return joined(" ", parts)


def listed(parts: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = [*parts] or [""]
    return msg("{others} and {last}", others=joined(", ", others), last=last) if others else last


def capitalized(text: str) -> Message:
    def render(catalog: "Catalog") -> Iterator[Span]:
        for index, span in enumerate(spans(text, catalog)):
            yield span if index else span._replace(text=span.text[:1].upper() + span.text[1:])

    return Message(text[:1].upper() + text[1:], render)


def duration(seconds: float) -> Message:
    counts, rest = {}, max(1, round(seconds))
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1):
        count, rest = divmod(rest, size)
        if count:
            counts[unit] = count
    english = " ".join(f"{n} {unit}{'s' * (n != 1)}" for unit, n in counts.items())
    return _formatted(english, lambda catalog: catalog.duration(counts))


def dated(english: str, moment: datetime, skeleton: str) -> Message:
    """A date or a time. The skeleton names its fields as CLDR does: `MMMMEEEEd`, `Hm`."""
    return _formatted(english, lambda catalog: catalog.date(moment, skeleton))


def spans(text: str, catalog: "Catalog") -> Iterable[Span]:
    """Plain text is the wearer's or the model's, and is said as it is."""
    return text.render(catalog) if isinstance(text, Message) else [Span(text)]


def is_english(language: str | None) -> bool:
    return (language or "en").partition("-")[0].lower() == "en"


def _formatted(english: str, local: Callable[["Catalog"], str]) -> Message:
    return Message(english, lambda c: [Span(local(c)) if c.exists else Span(english, True)])


def _translated(
    translation: str | None, template: str, values: dict[str, object], catalog: "Catalog"
) -> Iterator[Span]:
    return _filled(translation or template, values, catalog, english=not translation)


def _filled(
    template: str, values: dict[str, object], catalog: "Catalog | None", *, english: bool
) -> Iterator[Span]:
    for literal, name, spec, _ in Formatter().parse(template):
        if literal:
            yield Span(literal, english)
        if not name:
            continue
        value = values[name]
        if isinstance(value, int | float):
            number = format(value, spec or ("g" if isinstance(value, float) else ""))
            yield Span(catalog.number(number) if catalog and not english else number, english)
        else:
            yield from spans(str(value), catalog) if catalog else [Span(str(value))]
