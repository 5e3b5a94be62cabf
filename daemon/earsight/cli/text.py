"""Text from a model or the web, made safe for a terminal."""

from collections.abc import Sequence

_LAYOUT = "\n\t\u00a0\u202f\u3000\u200c\u200d"
"""Not printable, but ordinary in code, French, Japanese, Persian and emoji, and harmless."""


def printable(text: str, keep: str = _LAYOUT) -> str:
    """Control characters could move the cursor, and so rewrite what the user is approving."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns that line up. No cell can pass itself off as a further row."""
    cells = [[printable(str(cell), keep="") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
