"""How the host and `program.lua` talk. There is no I/O here.

A plain write runs as a line of Lua, and what Lua prints comes back plain. A packet that begins
with `DATA` goes to or comes from the program:

    host      number `m`, `r`              start the microphone; rest it
              number `p`, `b`, `q`         take a photo; do nothing; quit
              number `t` text, `d` text    add to the text; add to it and draw it
    glasses   `a` number battery           that command is done; a repeated one is not done twice
              `m` count16 audio            always of one size, in whole frames
              `s`, `p` index16 chunk       the shutter fell; a piece of the photo
              `e` text                     the photo failed
              `g` `1` or `2`               a tap or a click, single or double
"""

import re
from collections.abc import Iterator

from anyascii import anyascii

from earsight_drivers.bluetooth.packets import COUNTER_BYTES, Counter
from earsight_drivers.types import Gesture

WRITE = "7a230002-5475-a6a4-654c-8431f6ad49c4"
NOTIFY = "7a230003-5475-a6a4-654c-8431f6ad49c4"
SPEAKER = "7a230005-5475-a6a4-654c-8431f6ad49c4"

# The codes beside these reboot Halo or delete its owner's files.
DATA, INTERRUPT, RESTART = b"\x01", b"\x03", b"\x04"

GESTURES = {b"1": Gesture.TAP, b"2": Gesture.DOUBLE_TAP}
LEAST_ROOM = 100
MOST_LOST = 250
HELLO = b"earsight=''print('hello')"

_PIECE = b"earsight=earsight..'%s'print(%d)"
_ESCAPES = {ord("\n"): b"\\n", ord("'"): b"\\'", ord("\\"): b"\\\\"}


def upload(source: bytes, room: int) -> Iterator[tuple[bytes, str]]:
    """Lines that gather `source` in a variable, each with what it prints. No file is touched."""
    piece, number = b"", 0
    for byte in source:
        spelled = _ESCAPES.get(byte) or (bytes([byte]) if 32 <= byte < 127 else b"\\%03d" % byte)
        if len(_PIECE % (piece + spelled, number)) > room:
            yield _PIECE % (piece, number), str(number)
            piece, number = b"", number + 1
        piece += spelled
    yield _PIECE % (piece, number), str(number)


def launch(*, halo: bool, lc3: bool) -> bytes:
    flags = f"{halo},{lc3}".lower()
    return f"local f=assert(load(earsight,'=earsight'))earsight=nil f({flags})".encode()


def compact(source: bytes) -> bytes:
    """Without indents and comments, since every 200 bytes cost a round trip. Line numbers stay."""
    return b"\n".join(line.partition(b"-- ")[0].strip() for line in source.splitlines())


def drawing(text: str, room: int) -> list[bytes]:
    """The commands that put this text on the display."""
    data, size = text.encode(), room - len(DATA + b"0d")
    *first, last = [data[at : at + size] for at in range(0, len(data), size)] or [b""]
    return [*(b"t" + piece for piece in first), b"d" + last]


def spell(text: str, *, accents: bool) -> str:
    """In the letters that the font has. It would leave out any other without a trace."""
    spelled = (char if accents and "À" <= char <= "ÿ" else anyascii(char) for char in text)
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", " ", "".join(spelled))


class MicFrames:
    def __init__(self, frame_bytes: int | None) -> None:
        """With no `frame_bytes`, each packet is one frame."""
        self._frame_bytes = frame_bytes
        self._counter = Counter()

    def feed(self, packet: bytes) -> list[bytes | None]:
        """Its frames, after a None for each that was lost."""
        audio = packet[COUNTER_BYTES:]
        if not audio or (missed := self._counter.missed_before(packet)) is None:
            return []
        size = self._frame_bytes or len(audio)
        frames = [audio[at : at + size] for at in range(0, len(audio) - size + 1, size)]
        return [*[None] * min(missed * len(frames), MOST_LOST), *frames]
