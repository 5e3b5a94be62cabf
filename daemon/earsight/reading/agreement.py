"""Checks one reading of a text against another.

Every difference counts, and not only doses, dates and amounts. That needs no list of units or
months, so it holds in any language, and it catches the name of a drug too.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

WARNING = "(uncertain:"

# A number with all that changes its meaning, a word, or a sign. Other punctuation is let go.
_TOKEN = re.compile(r"""(?:(?<!\w)[-.,])?\d+(?:[-.,:/]\d+)*|[^\W\d_]+|[^\w\s.,;:!?'"()*-]""")


def marked(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """The lines of `first`, with all that `second` does not bear out called uncertain."""
    tokens = [(row, match) for row, line in enumerate(first) for match in _TOKEN.finditer(line)]
    others = [word.casefold() for line in second for word in _TOKEN.findall(line)]
    doubtful = _doubtful([match[0].casefold() for _, match in tokens], others)
    lines = list(first)
    runs = groupby(range(len(tokens)), lambda i: (tokens[i][0], i in doubtful))
    for row, run in reversed([(row, list(run)) for (row, doubt), run in runs if doubt]):
        start, end, line = tokens[run[0]][1].start(), tokens[run[-1]][1].end(), lines[row]
        lines[row] = f"{line[:start]}{WARNING} {line[start:end]}){line[end:]}"
    return lines


def _doubtful(words: list[str], others: list[str]) -> set[int]:
    doubtful: set[int] = set()
    for change, start, end, _, _ in SequenceMatcher(None, words, others, False).get_opcodes():
        if change == "insert":  # something may be missing between these two
            doubtful |= {start - 1, start}
        elif change != "equal":
            doubtful.update(range(start, end))
    # A number is only as sure as the unit or the month beside it.
    numbers = (i for i, word in enumerate(words) if word[-1].isdigit())
    return doubtful | {i for i in numbers if doubtful & {i - 1, i + 1}}
