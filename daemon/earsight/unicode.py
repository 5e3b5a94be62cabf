"""Text from outside can hold lone surrogates, which UTF-8, and so SQLite and Gemini, refuse.

They come from a JSON or YAML escape such as `\\ud83d`, and from a file name that is not UTF-8.
"""

from typing import Any, TypeVar, cast

T = TypeVar("T")


def well_formed(value: T) -> T:
    """A string, or JSON-like data, with U+FFFD for each lone surrogate."""
    mended: Any = value
    if isinstance(value, str) and not value.isascii():
        mended = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    elif isinstance(value, dict):
        mended = {well_formed(key): well_formed(item) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        mended = [well_formed(item) for item in value]
    return cast(T, mended)
