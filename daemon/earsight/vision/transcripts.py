"""Checks two readings of a text against each other, and cuts the result into phrases to say.

Every difference counts, and not only doses, dates and amounts. That needs no list of units or
months, so it holds in any language, and it catches the name of a drug too.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from textwrap import wrap

from earsight.i18n import has_voice, joined, language_code, msg, untranslated
from earsight.types import Phrase

WARNING = msg("(uncertain:")
_AROUND_WARNING = re.compile(f"({re.escape(WARNING)})")

# A number with all that changes its meaning, a word, or a sign. Other punctuation is let go.
_TOKEN = re.compile(r"""(?:(?<!\w)[-.,])?\d+(?:[-.,:/]\d+)*|[^\W\d_]+|[^\w\s.,;:!?'"()*-]""")

LONGEST_PIECE = 300


def marked(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """The lines of `first`, with all that `second` does not bear out called uncertain."""
    tokens = [(row, match) for row, line in enumerate(first) for match in _TOKEN.finditer(line)]
    others = [word.casefold() for line in second for word in _TOKEN.findall(line)]
    uncertain = _uncertain([match[0].casefold() for _, match in tokens], others)
    lines = list(first)
    runs = groupby(range(len(tokens)), lambda i: (tokens[i][0], i in uncertain))
    for row, run in reversed(
        [(row, list(run)) for (row, is_uncertain), run in runs if is_uncertain]
    ):
        start, end, line = tokens[run[0]][1].start(), tokens[run[-1]][1].end(), lines[row]
        lines[row] = f"{line[:start]}{WARNING} {line[start:end]}){line[end:]}"
    return lines


def pieces_of(line: str, language: str) -> list[list[Phrase]]:
    """The wearer can go on from any piece, so each says for itself what is uncertain in it."""
    code = language_code(language)
    pieces, within_warning = [], False
    for part in wrap(line, LONGEST_PIECE):
        text = f"{WARNING} {part}" if within_warning else part
        within_warning = text.rfind(WARNING) > text.rfind(")")
        pieces.append(_phrases(text, code) if has_voice(code) else [Phrase(_in_english(text))])
    return pieces


def _uncertain(words: list[str], others: list[str]) -> set[int]:
    uncertain: set[int] = set()
    for change, start, end, _, _ in SequenceMatcher(None, words, others, False).get_opcodes():
        if change == "insert":  # something may be missing between these two
            uncertain |= {start - 1, start}
        elif change != "equal":
            uncertain.update(range(start, end))
    # A number is only as sure as the unit or the month beside it.
    numbers = (i for i, word in enumerate(words) if word[-1].isdigit())
    return uncertain | {i for i in numbers if uncertain & {i - 1, i + 1}}


def _phrases(text: str, language: str) -> list[Phrase]:
    parts = filter(None, map(str.strip, _AROUND_WARNING.split(text)))
    return [Phrase(WARNING) if part == WARNING else Phrase(part, language) for part in parts]


def _in_english(text: str) -> str:
    """The print keeps the English voice, whatever language the warnings are said in."""
    parts = _AROUND_WARNING.split(text)
    return joined("", (WARNING if part == WARNING else untranslated(part) for part in parts))
