"""What a small display shows: the state on its first row, and text below, a page at a time."""

import textwrap
from collections.abc import Callable
from math import inf
from typing import Literal

from earsight.events import Event, State, StateChanged, TextShown, Transcript

READING_CHARS_PER_S = 14
"""A little slower than speech, so that no page turns before it has been said."""
LINGER_S = 8
SHOWN_LINGER_S = 60
LONGEST_TEXT = 20_000


class Captions:
    def __init__(self, columns: int, rows: int, spell: Callable[[str], str]) -> None:
        self._columns, self._rows, self._spell = columns, rows - 1, spell
        self._wrapper = textwrap.TextWrapper(columns, expand_tabs=False)
        self._state = State.ASLEEP
        self._text = ""
        """From the top of the current page."""
        self._since = self._linger_s = 0.0
        self._answer: Literal["spoken", "shown"] | None = None
        """What this answer has put up. Its words must not replace what it chose to show."""
        self._page_given = self._page_skipped = False

    def note(self, event: Event, now: float) -> None:
        match event:
            case StateChanged(state):
                self._state = state
                if state in (State.LISTENING, State.ASLEEP):  # the answer is over
                    self._answer = None
            case TextShown(text):
                self._begin(text, now, SHOWN_LINGER_S)
                self._answer = "shown"
            case Transcript("device", text):
                self._begin(text, now, LINGER_S)
                self._answer = None
            case Transcript("model", text) if self._answer == "spoken" and self._text:
                self._text = (self._text + self._spell(text))[:LONGEST_TEXT]
            case Transcript("model", text) if self._answer != "shown":
                self._begin(text, now, LINGER_S)
                self._answer = "spoken"

    def screen(self, now: float) -> tuple[str, float]:
        """The lines to show, and when they will change by themselves."""
        while True:
            lines, rest = self._page()
            linger_s = 0 if rest else self._linger_s
            until = self._since + len(" ".join(lines)) / READING_CHARS_PER_S + linger_s
            if not lines or now < until:
                break
            self._page_skipped |= not self._page_given
            self._text, self._since, self._page_given = rest, now, False
        self._page_given = True
        title = "" if self._state is State.ASLEEP else f"[{self._state}]"
        return "\n".join([title, *lines]).rstrip(), until if lines else inf

    @property
    def complete(self) -> bool | None:
        """Whether `screen` has given every page of the text. None while pages are to come."""
        if self._page_skipped:
            return False
        return True if self._page_given and not self._page()[1] else None

    def _begin(self, text: str, now: float, linger_s: float) -> None:
        self._page_given = self._page_skipped = False
        self._text, self._since, self._linger_s = self._spell(text[:LONGEST_TEXT]), now, linger_s

    def _page(self) -> tuple[list[str], str]:
        """Only one page is wrapped, however long the text."""
        lines: list[str] = []
        rest = self._text.lstrip()
        while rest and len(lines) < self._rows:
            start = rest[: 2 * self._columns + 1].partition("\n")[0]
            lines.append(line := self._wrapper.wrap(start)[0])
            rest = rest[len(line) :].lstrip()
        return lines, rest
