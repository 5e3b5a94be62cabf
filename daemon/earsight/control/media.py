"""Pictures and sound in a JSON body, read without holding up the event loop.

A JSON parser keeps the GIL for a whole string: 3 ms a megabyte. So these strings are lifted out of
the body before it is parsed, and are read a piece at a time.
"""

import io
import json
import re
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationInfo, WithJsonSchema

T = TypeVar("T")

MEDIA_BODY = 48 * 2**20
"""The limit for a body that may hold a picture or sound."""

_OPENING = re.compile(rb'"(audio|image)"\s*:\s*"')
_PIECE = re.compile(rb".{1,65536}.*?(?:[^\\]{6}|\Z)", re.DOTALL)
"""It never ends inside an escape, which is six bytes at most."""


def parsed(wanted: TypeAdapter[T], body: bytes) -> T:
    rest, lifted, at = [], {}, 0
    while opening := _OPENING.search(body, at):
        end = body.find(b'"', opening.end())
        if end < 0 or body[end - 1] == ord("\\"):  # no base64, as the parser will say
            break
        rest.append(body[at : opening.end()])
        lifted[opening[1].decode()], at = memoryview(body)[opening.end() : end], end
    return wanted.validate_json(b"".join([*rest, body[at:]]), context=lifted)


def _decoded(text: object, info: ValidationInfo) -> bytes:
    """Line breaks, as the `base64` command writes them, are allowed."""
    import pybase64  # unlike the standard decoder, it lets go of the GIL

    if not isinstance(text, str):
        raise ValueError("should be a string of base64")
    whole = io.BytesIO(text.encode())
    if not text and info.context:
        for piece in _PIECE.finditer(info.context.get(info.field_name, b"")):
            whole.write(json.loads(b'"%s"' % piece[0]).encode())
    return pybase64.b64decode(whole.getbuffer(), ignorechars=b" \t\r\n")


Base64 = Annotated[
    bytes, BeforeValidator(_decoded), WithJsonSchema({"type": "string", "format": "byte"})
]
