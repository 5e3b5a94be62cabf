"""What the device says aloud: English text that can also be rendered in the wearer's language.

A `Message` is a `str`, so the model, the log and the API get English. Only the speaker renders it.
`+`, `joined` and `str(error)` keep a message. An f-string or a `str` method leaves plain English.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from string import Formatter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from earsight.i18n.catalog import MessageCatalog

_SENTENCE_END = re.compile(r"(?<=[^\d][.]) |(?<=^[.]) ")  # "4. Januar" is within one

# The languages that espeak-ng 1.51 has a voice for, other than English.
VOICES = frozenset(
    re.findall(
        r"\w+",
        """af am an ar as az ba be bg bn bs ca cs cv cy da de el eo es et eu fa fi fr ga gd gn gu he
        hi hr ht hu hy ia id io is it ja ka kk kl kn ko ku ky la lb lt lv mi mk ml mr ms mt my nb ne
        nl no om or pa pl pt qu ro ru sd si sk sl sq sr sv sw ta te th tk tn tr tt ug uk ur uz vi
        zh cmn haw kok pap yue""",
    )
)


class Span(NamedTuple):
    text: str
    english: bool = False
    """The catalogue lacks it, so it needs the English voice."""


class Message(str):
    render: Callable[["MessageCatalog"], Iterable[Span]]
    recipe: Sequence[Any]
    """The name and the arguments of the function that made it, if it can be stored."""

    def __new__(
        cls, english: str, render: Callable[["MessageCatalog"], Iterable[Span]], *recipe: Any
    ) -> Self:
        message = super().__new__(cls, english)
        message.render, message.recipe = render, recipe
        return message

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> str:
        return joined("", [self, other])

    def __radd__(self, other: str) -> str:
        return joined("", [other, self])

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self[:],)


def msg(template: str, /, **values: object) -> str:
    """The template is a literal, with named placeholders. A value may itself be a message."""
    return Message(
        "".join(span.text for span in _filled(template, values, None, english=True)),
        lambda catalog: _translated(catalog.get(template), template, values, catalog),
        *("msg", template, values),
    )


def plural(one: str, many: str, count: float, /, **values: object) -> str:
    """Both templates may hold `{count}`."""
    template, values = one if count == 1 else many, {"count": count, **values}
    return Message(
        msg(template, **values),
        lambda catalog: _translated(catalog.get(one, count), template, values, catalog),
        *("plural", one, many, count, values),
    )


def verbatim(text: str) -> str:
    """Words of the wearer or the model, which are said in the wearer's voice."""
    return joined("", [text])


def untranslated(english: str) -> str:
    """Words that stay English, as a tool's name does, and so need the English voice."""
    return Message(english, lambda _: [Span(english, english=True)], "untranslated", english)


def joined(separator: str, parts: Iterable[str]) -> str:
    """Empty parts are left out."""
    kept = [part for part in parts if part]
    pieces = [each for part in kept for each in (separator, part)][1:]
    return Message(
        "".join(pieces),
        lambda catalog: (span for each in pieces if each for span in spans(each, catalog)),
        *("joined", separator, kept),
    )


def sentences(*parts: str) -> str:
    return joined(" ", parts)


def listed(parts: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = [*parts] or [""]
    return msg("{others} and {last}", others=joined(", ", others), last=last) if others else last


def reworded(english: str, elsewhere: str) -> str:
    """Other languages get other words: with no English command in them, or fewer fragments."""
    return Message(
        english, lambda catalog: spans(elsewhere, catalog), "reworded", english, elsewhere
    )


def recalled(english: str) -> str:
    """The device's own sentences, come back as plain text from a driver or from storage."""
    if isinstance(english, Message):
        return english

    def render(catalog: "MessageCatalog") -> Iterator[Span]:
        text, values = catalog.template_of(english)
        if text is not None:
            yield from spans(msg(text, **values), catalog)
        elif len(parts := re.split(r"(?<=[.]) ", english, maxsplit=1)) > 1:
            yield from spans(sentences(*map(recalled, parts)), catalog)
        else:
            yield Span(english, english=True)

    return Message(english, render)


def first_sentence(text: str) -> str:
    def render(catalog: "MessageCatalog") -> Iterator[Span]:
        for span in spans(text, catalog):
            first, *rest = _SENTENCE_END.split(span.text, maxsplit=1)
            yield span._replace(text=first)
            if rest:
                return

    return Message(text.partition(". ")[0].rstrip(".") + ".", render)


def capitalized(text: str) -> str:
    english = text[:1].upper() + text[1:]
    return Message(english, lambda c: _with_capital(spans(text, c)), "capitalized", text)


def duration(seconds: float) -> str:
    counts, rest = {}, max(1, round(seconds))
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1):
        count, rest = divmod(rest, size)
        if count:
            counts[unit] = count
    english = " ".join(f"{n} {unit}{'s' * (n != 1)}" for unit, n in counts.items())
    return _formatted(english, lambda catalog: catalog.duration(counts), "duration", seconds)


def dated(english: str, moment: datetime, skeleton: str) -> str:
    """A date or a time. The skeleton names its fields as CLDR does: `MMMMEEEEd`, `Hm`."""
    recipe = "dated", english, moment.isoformat(), skeleton
    return _formatted(english, lambda catalog: catalog.date(moment, skeleton), *recipe)


def to_json(value: Any) -> Any:
    """A message as data, so that it can be said later, in whatever the language is by then."""
    match value:
        case Message(recipe=[_, *_]):
            return {"": to_json(value.recipe)}
        case dict():
            return {name: to_json(each) for name, each in value.items()}
        case list() | tuple():
            return [*map(to_json, value)]
    return value if isinstance(value, int | float) else str(value)


def from_json(value: Any) -> Any:
    match value:
        case {"": [name, *arguments]}:
            return _MAKERS[name](*from_json(arguments))
        case dict():
            return {name: from_json(each) for name, each in value.items()}
        case list():
            return [*map(from_json, value)]
    return value


def spans(text: str, catalog: "MessageCatalog") -> Iterable[Span]:
    """Plain text is the wearer's or the model's, and is said as it is."""
    return text.render(catalog) if isinstance(text, Message) else [Span(text)]


def language_code(language: str | None) -> str:
    """`pt` for `pt-BR`. None is English."""
    return (language or "en").partition("-")[0].lower()


def is_english(language: str | None) -> bool:
    return language_code(language) == "en"


def has_voice(language: str) -> bool:
    """Other than the English one, which says what has none."""
    return language_code(language) in VOICES


_MAKERS: dict[str, Callable[..., str]] = {
    "msg": lambda template, values: msg(template, **values),
    "plural": lambda one, many, count, values: plural(one, many, count, **values),
    "dated": lambda text, moment, skeleton: dated(text, datetime.fromisoformat(moment), skeleton),
    **{make.__name__: make for make in (untranslated, joined, reworded, capitalized, duration)},
}


def _formatted(english: str, local: Callable[["MessageCatalog"], str], *recipe: Any) -> Message:
    return Message(
        english, lambda c: [Span(local(c)) if c.exists else Span(english, english=True)], *recipe
    )


def _translated(
    translation: str | None, template: str, values: dict[str, object], catalog: "MessageCatalog"
) -> Iterator[Span]:
    filled = _filled(translation or template, values, catalog, english=not translation)
    # A translation may open with a placeholder where the English opens with a capital.
    return _with_capital(filled) if template[:1].isupper() else filled


def _with_capital(parts: Iterable[Span]) -> Iterator[Span]:
    for index, span in enumerate(parts):
        yield span if index else span._replace(text=span.text[:1].upper() + span.text[1:])


def _filled(
    template: str, values: dict[str, object], catalog: "MessageCatalog | None", *, english: bool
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
            text = format(value, spec) if spec else str(value)
            yield from spans(text, catalog) if catalog else [Span(text)]
