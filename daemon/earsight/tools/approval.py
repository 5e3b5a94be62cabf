"""The open requests for approval, and each action in words that hide nothing."""

import asyncio
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from earsight.events import Bus, Event
from earsight.i18n import Message, Span, joined, msg, spans, untranslated
from earsight.types import Action, Announcement, Announcer, Verdict

if TYPE_CHECKING:
    from earsight.i18n.catalog import MessageCatalog

LAPSE_S = 120
MAX_OPEN = 8
MAX_READ_BACK = 450
"""Characters: about half a minute, past which nobody is still checking each word."""

# A speech engine skips most of these, or takes them for markup.
_SYMBOLS = {
    " ": msg("space"), "\n": msg("newline"), "\t": msg("tab"),
    "!": msg("exclamation"), '"': msg("quote"), "#": msg("hash"),
    "$": msg("dollar"), "%": msg("percent"), "&": msg("ampersand"),
    "'": msg("apostrophe"), "(": msg("open paren"), ")": msg("close paren"),
    "*": msg("star"), "+": msg("plus"), ",": msg("comma"),
    "-": msg("dash"), ".": msg("dot"), "/": msg("slash"),
    ":": msg("colon"), ";": msg("semicolon"), "<": msg("less than"),
    "=": msg("equals"), ">": msg("greater than"), "?": msg("question mark"),
    "@": msg("at"), "[": msg("open bracket"), "\\": msg("backslash"),
    "]": msg("close bracket"), "^": msg("caret"), "_": msg("underscore"),
    "`": msg("backtick"), "{": msg("open brace"), "|": msg("pipe"),
    "}": msg("close brace"), "~": msg("tilde"),
}  # fmt: skip
_CAPITAL, _CHARACTER = msg("capital"), msg("character")

_PIECE = re.compile(r"[a-z]+|[0-9]+|.", re.DOTALL)
_ODD_IN_PROSE = re.compile(r"([.,;:!?](?!\s|$)|(?<!\w)['-]|['-](?!\w)|[^\w .,;:!?'-]|_)")
_READ_NATURALLY = (
    ".,;:!?'\"()-%&+/=@$\u2018\u2019\u201c\u201d\u2013\u2014\u2026\xa3\u20ac\xb0\xbf\xa1"
)


@dataclass(frozen=True)
class ApprovalRequest:
    id: str
    tool: str
    arguments: dict[str, Any]
    action: str


@dataclass(frozen=True)
class ApprovalOpened(Event):
    type = "approval"
    id: str
    tool: str
    action: str


@dataclass(frozen=True)
class ApprovalClosed(Event):
    type = "approval_closed"
    id: str
    approved: bool
    by: str


class Approvals:
    """Implements `Approver`. Whoever asks tells the wearer what came of it, a lapse included."""

    def __init__(self, announcer: Announcer, bus: Bus, how_to: Callable[[str, str], str]) -> None:
        """`how_to` takes a goal and its command, and names a way that the devices have."""
        self._how_to = how_to
        self._announcer = announcer
        self._bus = bus
        self._open: dict[str, tuple[ApprovalRequest, asyncio.Future[Verdict]]] = {}

    def open_requests(self) -> list[ApprovalRequest]:
        return [request for request, verdict in self._open.values() if not verdict.done()]

    def decide(self, id: str, approve: bool, by: str) -> bool:
        """Return whether there was such a request, still open."""
        if id not in self._open or (verdict := self._open[id][1]).done():
            return False
        verdict.set_result(Verdict(approve, by))
        return True

    async def ask(self, tool: str, arguments: Mapping[str, Any], action: Action) -> Verdict:
        if len(self._open) >= MAX_OPEN:
            return Verdict(
                False, "", msg("{limit} other requests are waiting for approval.", limit=MAX_OPEN)
            )
        # A random id, so that an answer meant for an old request cannot land on a new one.
        request = ApprovalRequest(secrets.token_hex(4), tool, dict(arguments), written(action))
        decision: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._open[request.id] = request, decision
        self._bus.publish(ApprovalOpened(request.id, tool, request.action))
        reading = asyncio.create_task(self._read_back(request.id, action))
        verdict = Verdict(False, "", msg("Nobody approved it within two minutes."))
        try:
            await asyncio.wait([decision], timeout=LAPSE_S)
            if decision.done():
                verdict = decision.result()
            return verdict
        finally:
            reading.cancel()
            del self._open[request.id]
            self._bus.publish(ApprovalClosed(request.id, verdict.approved, verdict.by))

    async def _read_back(self, id: str, action: Action) -> None:
        if len(action.subject) > MAX_READ_BACK or len(words := spoken(action)) > MAX_READ_BACK:
            await self._announcer.announce(
                Announcement(
                    msg(
                        "A request to {verb} is too long to read out. To see it, run earsight"
                        " approve.",
                        verb=action.verb,
                    )
                )
            )
            return
        how = self._how_to(msg("approve"), "earsight approve")
        verdict = await self._announcer.confirm(msg("May I {action}?", action=words) + " " + how)
        if verdict:
            self.decide(id, verdict.approved, verdict.by)


def spoken(action: Action) -> str:
    def render(catalog: "MessageCatalog") -> Iterator[Span]:
        def said(text: str) -> str:
            return "".join(span.text for span in spans(text, catalog))

        words = _Spelling(said).of(action)
        if catalog.exists or action.natural:
            yield Span(words)
        else:  # the names of the symbols are English
            yield from spans(words if action.prose else untranslated(words), catalog)

    if not action.subject:
        return action.verb
    return action.verb + ": " + Message(_Spelling(str).of(action), render)


def written(action: Action) -> str:
    """One line. A character that could move the cursor or turn the text round is escaped."""
    subject = action.subject
    if not subject.isprintable():  # it may be a megabyte, which is slow to go through
        subject = subject.translate(
            {ord(c): ascii(c)[1:-1] for c in {*subject} if not c.isprintable()}
        )
    return f"{action.verb}: {subject}" if subject else action.verb


class _Spelling:
    def __init__(self, said: Callable[[str], str]) -> None:
        """`said` gives a message in the language of the read-back."""
        self._said = said
        names = map(said, [_CAPITAL, _CHARACTER, *_SYMBOLS.values()])
        self._our_words = set(" ".join(names).lower().split())

    def of(self, action: Action) -> str:
        subject = self._said(action.subject)
        if action.natural:
            return " ".join("".join(map(self._in_speech, subject)).split()).rstrip(".!?")
        if action.prose:
            parts = _ODD_IN_PROSE.split(subject)
            parts[1::2] = (untranslated(f" {self._name(odd)} ") for odd in parts[1::2])
            return joined("", parts)
        return " ".join(map(self._name, _PIECE.findall(subject)))

    def _in_speech(self, char: str) -> str:
        """An emoji, or a symbol that the voice would skip, is given its name."""
        if char.isspace() or char in _READ_NATURALLY or unicodedata.category(char)[0] in "LMN":
            return char
        return f" {self._said(_SYMBOLS.get(char) or unicodedata.name(char, 'symbol').lower())} "

    def _name(self, piece: str) -> str:
        if piece in _SYMBOLS:
            return self._said(_SYMBOLS[piece])
        if piece in self._our_words:  # or the word "dash" would pass for the symbol
            return " ".join(piece.upper())
        if piece.isascii() and piece.isalnum():
            return f"{self._said(_CAPITAL)} {piece}" if piece.isupper() else piece
        return f"{self._said(_CHARACTER)} {unicodedata.name(piece, str(ord(piece))).lower()},"
