"""The routes that only help a client to show things: what can be chosen, and parsed Markdown."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, StringConstraints

from earsight.api.route import route
from earsight.api.routes.config import VOICES
from earsight.api.schemas import Body, Listing, Response
from earsight.modes.manager import Modes

if TYPE_CHECKING:
    from markdown_it.token import Token

LONGEST_MARKDOWN = 100_000


class ModeChoice(Response):
    id: str
    request: str = Field(description='What it does, as it would follow "May I"')
    default_minutes: float
    longest_minutes: float


class Choices(Response):
    voices: list[str]
    modes: list[ModeChoice]


class Markdown(Body):
    text: Annotated[str, StringConstraints(strip_whitespace=False, max_length=LONGEST_MARKDOWN)]


class Markup(Response):
    tag: str = Field(description="An HTML element's name, or empty for plain text")
    nesting: int = Field(description="1 opens the element, -1 closes it, and 0 is all of it")
    text: str
    attributes: dict[str, str | int | float]


@dataclass
class PageApi:
    modes: Modes

    @route("GET", "/v1/choices")
    async def choices(self) -> Choices:
        """The voices, and the modes that can be started."""
        modes = [
            ModeChoice(
                id=name,
                request=(mode := self.modes.named(name)).request,
                default_minutes=mode.default_minutes,
                longest_minutes=mode.longest_minutes,
            )
            for name in self.modes.names
        ]
        return Choices(voices=list(VOICES), modes=modes)

    @route("POST", "/v1/markdown")
    async def parse(self, body: Markdown) -> Listing[Markup]:
        """Parse Markdown into a flat run of elements and text. HTML in it stays text."""
        return Listing(items=await asyncio.to_thread(_parsed, body.text))


def _parsed(text: str) -> list[Markup]:
    from markdown_it import MarkdownIt

    return [*_flat(MarkdownIt("js-default", {"maxNesting": 20}).parse(text))]


def _flat(tokens: Sequence["Token"]) -> Iterator[Markup]:
    for token in tokens:
        if token.type == "inline":
            yield from _flat(token.children or ())
        elif not token.hidden:
            tag = "pre" if token.type in ("fence", "code_block") else token.tag
            yield Markup(tag=tag, nesting=token.nesting, text=token.content, attributes=token.attrs)
