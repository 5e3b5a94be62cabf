"""Cuts a reading into pieces to say: the print in its own language, and the warnings in English."""

import re
from textwrap import wrap

from earsight.ports import Phrase
from earsight.reading.agreement import WARNING

LONGEST_PIECE = 300

# The languages that espeak-ng 1.51 has a voice for, other than English.
VOICES = frozenset(
    re.findall(
        r"\w+",
        """af am an ar as az ba be bg bn bs ca cs cv cy da de el eo es et eu fa fi fr ga gd gn gu he
        hi hr ht hu hy ia id io is it ja ka kk kl kn ko ku ky la lb lt lv mi mk ml mr ms mt my nb ne
        nl no om or pa pl pt qu ro ru sd si sk sl sq sr sv sw ta te th tk tn tr tt ug uk ur uz vi
        zh""",
    )
)


def pieces_of(line: str, language: str) -> list[list[Phrase]]:
    """The wearer can go on from any piece, so each says for itself what is uncertain in it."""
    code = language.partition("-")[0].lower()
    pieces, in_doubt = [], False
    for part in wrap(line, LONGEST_PIECE):
        text = f"{WARNING} {part}" if in_doubt else part
        in_doubt = text.rfind(WARNING) > text.rfind(")")
        pieces.append(_phrases(text, code) if code in VOICES else [Phrase(text)])
    return pieces


def _phrases(text: str, language: str) -> list[Phrase]:
    parts = filter(None, map(str.strip, re.split(f"({re.escape(WARNING)})", text)))
    return [Phrase(part, None if part == WARNING else language) for part in parts]
