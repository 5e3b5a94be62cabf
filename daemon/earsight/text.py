r"""Repairs text that comes from outside, and words a count.

Such text can hold lone surrogates, which UTF-8, and so SQLite and Gemini, refuse. They come from a
JSON or YAML escape such as `\ud83d`, and from a file name that is not UTF-8.
"""

import re
from typing import Any, TypeVar, cast

T = TypeVar("T")

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)
"""Fillers and variation selectors: Python calls them printable, but they draw nothing."""


def well_formed(value: T) -> T:
    """A string, or JSON-like data, with U+FFFD for each lone surrogate."""
    repaired: Any = value
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        repaired = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    elif isinstance(value, dict):
        repaired = {well_formed(key): well_formed(item) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        repaired = [well_formed(item) for item in value]
    return cast(T, repaired)


def visible(text: str) -> str:
    """Without the characters that a model reads, but a person neither sees nor hears."""
    spaced = (" " if char.isspace() and char != "\n" else char for char in _BLANK.sub("", text))
    return "".join(char for char in spaced if char.isprintable() or char == "\n")


def counted(number: float, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:g} {many or f'{one}s'}"
