"""The routes for stored conversations."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from aiohttp import web
from pydantic import Field

from earsight.api.route import route
from earsight.api.routes.tasks import Citation
from earsight.api.schemas import Listing, Numbered, Response, Search
from earsight.conversation.conversation import Conversation
from earsight.storage.archive import Archive
from earsight.storage.calls import ToolCall
from earsight.tasks.spec import Id

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|]")


class StoredTurn(Response):
    id: int
    at: str
    heard: str
    said: str = Field(description="Of an interrupted reply, what was played")
    outcome: Literal["answered", "interrupted", "failed"]
    answered_by: Literal["live", "interactions", "device"]
    calls: list[ToolCall]
    sources: list[Citation]
    input_tokens: int
    output_tokens: int
    usd: float
    media: list[str] = Field(description="The paths of its audio and picture, if they are kept")


class StoredConversation(Response):
    id: int
    at: str
    turn_count: int
    usd: float
    turns: list[StoredTurn]


@dataclass
class HistoryApi:
    archive: Archive
    conversation: Conversation

    @route("GET", "/v1/history")
    async def history(self, query: Search) -> Listing[StoredConversation]:
        """The conversations, newest first, each with its last 20 turns, or 20 that match."""
        page = query.limit + 1, query.offset
        found = await (
            self.archive.search(query.q, *page) if query.q else self.archive.latest(*page)
        )
        return query.wrap(await asyncio.to_thread(StoredConversation.each, found))

    @route("GET", "/v1/history/{id}")
    async def stored_conversation(self, id: Id) -> StoredConversation:
        """One conversation, whole."""
        return await asyncio.to_thread(StoredConversation.of, await self.archive.get(id))

    @route("GET", "/v1/history/{id}/markdown", gives="text/markdown")
    async def markdown(self, id: Id) -> web.Response:
        """One conversation, as a document."""
        text = await asyncio.to_thread("\n\n".join, _paragraphs(await self.stored_conversation(id)))
        return web.Response(
            body=f"{text}\n".encode(errors="replace"), content_type="text/markdown", charset="utf-8"
        )

    @route("POST", "/v1/history/{id}/resume")
    async def resume(self, id: Id) -> Numbered:
        """Have the next question go on from this conversation."""
        self.conversation.resume(await self.archive.turns(id))
        return Numbered(id=id)

    @route("DELETE", "/v1/history/{id}")
    async def delete_conversation(self, id: Id) -> Numbered:
        """Erase a conversation for good, with any question of it that waits for the network."""
        await self.archive.delete(id)
        return Numbered(id=id)

    @route("GET", "/v1/turns/{id}/{name}", gives="application/octet-stream")
    async def turn_media(
        self, id: Id, name: Literal["question.wav", "reply.wav", "picture.jpg"]
    ) -> web.Response:
        """A turn's audio or picture."""
        content_type = "audio/wav" if name.endswith(".wav") else "image/jpeg"
        return web.Response(body=await self.archive.media(id, name), content_type=content_type)


def _paragraphs(conversation: StoredConversation) -> Iterator[str]:
    yield f"# Conversation {conversation.id}"
    for turn in conversation.turns:
        yield f"## {turn.at}"
        if turn.heard:
            yield f"**You:** {_plain(turn.heard)}"
        for call in turn.calls:
            allowed = f", allowed by {call.approved_by}" if call.approved_by else ""
            yield f"- Called {_plain(f'{call.tool} {call.arguments}: {call.outcome}{allowed}')}"
        remark = "" if turn.outcome == "answered" else f" ({turn.outcome})"
        yield f"**earsight{remark}:** {_plain(turn.said)}"
        for source in turn.sources:
            yield f"- Source: {_plain(f'{source.title} {source.url}')}"
    yield f"Estimated cost: ${conversation.usd:.4f}"


def _plain(text: str) -> str:
    """On one line and escaped, so that nothing which was said can become a link or a picture."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
