"""Turns sentence templates into one regular expression.

An expression can also say whether half a sentence may yet become a command, which is what lets
the recogniser search among commands alone.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_FIGURE = r"(?:(?<!\w)[-+])?(?:(?<![\d.])\.)?\d+(?:[-\u2013+.:,/]\d+)*"
"""One word with its signs, or ".5" would be 5, and "4/1" two numbers."""
_WORD = re.compile(rf"%|{_FIGURE}|[^\W\d_]+(?:['\u2019][^\W\d_]+)*")
_PIECE = re.compile(r"<([a-z_]+)>|\{([a-z_]+)(?::([a-z_]+))?\}|([][()|])|([^][()|<>{}]+)|(.)")
_SIGNS = {"(": "(?:", ")": ")", "[": "(?:", "]": "|)", "|": "|"}
"""The engine saves the state of every `(x)?` whenever it calls a rule, but not that of `(x|)`."""
_FIGURES = {
    "digits": r"\d{1,4}(?:[.:]\d\d?)? ",
    "decimal": r"(?:\d{1,4}(?:\.\d\d?)?|\.\d\d?) ",
    "date_in_figures": r"(?:\d\d?/\d\d?(?:/\d\d(?:\d\d)?)?|\d{4}-\d\d-\d\d) ",
}
_ANY_WORD, _NO_WORD = r"\S+ ", "(?!)"
_COMMAND, _RULE = "command_", "rule_"
BETWEEN_FILLINGS = "; "
"""A slot that is filled twice holds both, with this between them."""
PROSE = ("text", "label")
_LONGEST_MATCH_S = 2
DEEPEST = 30
"""Of brackets, and of rules within rules. The compiler recurses into each."""
MOST_CHARACTERS = 100_000


class BadSentences(Exception):
    pass


@dataclass(frozen=True)
class Intent:
    name: str
    slots: Mapping[str, str]
    """As they were written, with their case and inner punctuation."""


def plain(text: str) -> str:
    """What is matched: each word in lower case, with a space after it."""
    return "".join(re.sub("['\u2019]", "", word).casefold() + " " for word in _WORD.findall(text))


def expression(
    commands: Mapping[str, Sequence[str]], rules: Mapping[str, str], *, any_words: bool = True
) -> str:
    """Without `any_words`, only words that are spelt out fit. Raises `BadSentences`.

    A rule is written once and called, which keeps compiling quick.
    """
    built_in = {"word": _ANY_WORD if any_words else _NO_WORD} | _FIGURES
    called: dict[str, str] = {}
    characters = 0

    def rule(name: str, within: tuple[str, ...]) -> str:
        if name in built_in:
            return built_in[name]
        if name not in rules or name in within:
            raise BadSentences(f"the rule <{name}> is unknown, or uses itself")
        if name not in called:
            called[name] = translate(rules[name], (*within, name))
        return f"(?&{_RULE}{name})"

    def translate(template: str, within: tuple[str, ...] = ()) -> str:
        nonlocal characters
        characters += len(template) + 1
        _check_size(characters, within)
        _check_brackets(template)
        pieces = []
        for name, slot, slot_rule, sign, words, _ in _PIECE.findall(template):
            if slot:
                is_free = not slot_rule and slot not in rules
                body = f"(?:{built_in['word']})+?" if is_free else rule(slot_rule or slot, within)
                pieces.append(f"(?P<{slot}>{body})")
            else:
                pieces.append(rule(name, within) if name else _SIGNS.get(sign) or _literal(words))
        return f"(?:{''.join(pieces)})"

    choices = "|".join(
        f"(?P<{_COMMAND}{name}>{'|'.join(map(translate, templates))})"
        for name, templates in commands.items()
    )
    before, after, last = (rule(name, ()) for name in ("before", "after", "last"))
    whole = f"{before}(?:{choices})(?P<after>{after}){last}"
    definitions = "".join(f"(?P<{_RULE}{name}>{body})" for name, body in called.items())
    return f"{whole}(?(DEFINE){definitions})"


@lru_cache(maxsize=8)
def compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    try:
        return regex.compile(pattern)
    except RecursionError:
        raise BadSentences("the rules and brackets are nested too deep") from None


def match(pattern: str, text: str) -> Intent | None:
    said = plain(text)
    try:
        found = compiled(pattern).fullmatch(said, timeout=_LONGEST_MATCH_S)
    except TimeoutError:
        found = None
    if not found:
        return None
    words = list(_WORD.finditer(text))

    def as_written(group: str, begin: int, finish: int) -> str:
        if group in PROSE and finish == found.start("after"):
            finish = found.end("after")  # "Ann has a parcel for me" needs its last words
        first, after = said.count(" ", 0, begin), said.count(" ", 0, finish)
        sign = text[words[first - 1].end() if first else 0 : words[first].start()]
        rest = text[words[first].start() : words[after].start() if words[after:] else len(text)]
        return sign.lstrip(".,:;").lstrip() + re.sub(r"[\s.,:;!?]+$", "", rest)

    name, slots = "", {}
    for group in found.re.groupindex:  # only `spans` has what a called rule captured
        spans = [(begin, finish) for begin, finish in found.spans(group) if begin < finish]
        if spans and group.startswith(_COMMAND):
            name = group.removeprefix(_COMMAND)
        elif spans and group != "after" and not group.startswith(_RULE):
            slots[group] = BETWEEN_FILLINGS.join(as_written(group, *span) for span in spans)
    return None if name == "not_a_command" else Intent(name, slots)


def _literal(words: str) -> str:
    return re.sub(r"[.+]", r"\\\g<0>", plain(words))


def _check_size(characters: int, within: Sequence[str]) -> None:
    if characters > MOST_CHARACTERS:
        raise BadSentences(f"the sentences come to over {MOST_CHARACTERS:,} characters")
    if len(within) > DEEPEST:
        raise BadSentences(f"the rule <{within[0]}> has rules nested over {DEEPEST} deep")


def _check_brackets(template: str) -> None:
    signs = "".join(sign or stray for *_, sign, _, stray in _PIECE.findall(template))
    signs = signs.replace("|", "")
    for _ in range(DEEPEST):
        signs = re.sub(r"\(\)|\[]", "", signs)
    if "()" in signs or "[]" in signs:
        raise BadSentences(f"brackets are nested over {DEEPEST} deep in {template[:60]!r}")
    if signs:
        raise BadSentences(f"the brackets are wrong in {template!r}")
