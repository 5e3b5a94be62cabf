"""The routes that read, add, edit and delete memories."""

from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field, StrictBool

from earsight.api.route import route
from earsight.api.schemas import Body, Listing, Numbered, Response, Search
from earsight.config.settings import LONGEST_MEMORY
from earsight.storage.memories import Memories
from earsight.tasks.spec import Id

Text = Annotated[str, Field(min_length=1, max_length=LONGEST_MEMORY)]


class NewMemory(Body):
    text: Text
    preference: StrictBool = False


class MemoryEdit(Body):
    text: Text | None = None
    preference: StrictBool | None = None


class Memory(Response):
    id: int
    at: str
    text: str
    preference: bool = Field(description="It is in every prompt")
    confirmed: bool = Field(description="The user wrote or edited it, or heard all of it")
    picture: str | None = Field(description="The path of its picture")


@dataclass
class MemoryApi:
    memories: Memories

    @route("GET", "/v1/memories")
    async def list_memories(self, query: Search) -> Listing[Memory]:
        """The memories, newest first."""
        found = await self.memories.latest(query.q, query.limit + 1, query.offset)
        return query.wrap(Memory.each(found))

    @route("POST", "/v1/memories")
    async def add_memory(self, body: NewMemory) -> Memory:
        """Keep a fact."""
        return Memory.of(await self.memories.add(body.text, preference=body.preference, told=True))

    @route("GET", "/v1/memories/{id}")
    async def memory(self, id: Id) -> Memory:
        """One memory."""
        return Memory.of(await self.memories.get(id))

    @route("GET", "/v1/memories/{id}/picture.jpg", gives="image/jpeg")
    async def memory_picture(self, id: Id) -> web.Response:
        """What the wearer saw when it was stored."""
        return web.Response(body=await self.memories.picture(id), content_type="image/jpeg")

    @route("PATCH", "/v1/memories/{id}")
    async def edit_memory(self, id: Id, body: MemoryEdit) -> Memory:
        """Reword a memory, or change whether it is a preference."""
        return Memory.of(await self.memories.edit(id, body.text, body.preference))

    @route("DELETE", "/v1/memories/{id}")
    async def delete_memory(self, id: Id) -> Numbered:
        """Erase a memory for good, with the turns that stored it or drew on it."""
        await self.memories.delete(id)
        return Numbered(id=id)
