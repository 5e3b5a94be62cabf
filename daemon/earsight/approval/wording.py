"""An action in words that hide nothing, for the ear and for the eye."""

import re
import unicodedata

from earsight.actions import Action

# A speech engine skips most of these, or takes them for markup.
_SYMBOLS = {
    " ": "space", "\n": "newline", "\t": "tab", "!": "exclamation", '"': "quote", "#": "hash",
    "$": "dollar", "%": "percent", "&": "ampersand", "'": "apostrophe", "(": "open paren",
    ")": "close paren", "*": "star", "+": "plus", ",": "comma", "-": "dash", ".": "dot",
    "/": "slash", ":": "colon", ";": "semicolon", "<": "less than", "=": "equals",
    ">": "greater than", "?": "question mark", "@": "at", "[": "open bracket", "\\": "backslash",
    "]": "close bracket", "^": "caret", "_": "underscore", "`": "backtick", "{": "open brace",
    "|": "pipe", "}": "close brace", "~": "tilde",
}  # fmt: skip
_OUR_WORDS = {"capital", "character", *" ".join(_SYMBOLS.values()).split()}

_PIECE = re.compile(r"[a-z]+|[0-9]+|.", re.DOTALL)
_ODD_IN_PROSE = re.compile(r"[.,;:!?](?!\s|$)|(?<!\w)['-]|['-](?!\w)|[^\w .,;:!?'-]|_")


def spoken(action: Action) -> str:
    if not action.subject:
        return action.verb
    if action.prose:
        subject = _ODD_IN_PROSE.sub(lambda odd: f" {_name(odd[0])} ", action.subject)
    else:
        subject = " ".join(_name(piece) for piece in _PIECE.findall(action.subject))
    return f"{action.verb}: {subject}"


def written(action: Action) -> str:
    """One line. A character that could move the cursor or turn the text round is escaped."""
    subject = action.subject
    if not subject.isprintable():  # it may be a megabyte, which is slow to go through
        subject = subject.translate(
            {ord(c): ascii(c)[1:-1] for c in {*subject} if not c.isprintable()}
        )
    return f"{action.verb}: {subject}" if subject else action.verb


def _name(piece: str) -> str:
    if piece in _SYMBOLS:
        return _SYMBOLS[piece]
    if piece in _OUR_WORDS:  # or the word "dash" would pass for the symbol
        return " ".join(piece.upper())
    if piece.isascii() and piece.isalnum():
        return f"capital {piece}" if piece.isupper() else piece
    return f"character {unicodedata.name(piece, str(ord(piece))).lower()},"
