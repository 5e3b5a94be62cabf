"""The routes for what the tools have stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from earsight.control.models import Listing, Page, Reply
from earsight.control.route import route
from earsight.toolkit.calls import ToolCall


class Records(Protocol):
    async def timers(self) -> Sequence[object]: ...

    async def list_items(self, name: str) -> Sequence[object]: ...

    async def list_sizes(self) -> dict[str, int]: ...

    async def calls(self, limit: int) -> Sequence[ToolCall]: ...


class Timer(Reply):
    id: int
    label: str
    due_at: str
    remaining_s: int
    length_s: float | None


class NamedList(Reply):
    id: str
    size: int


class ListItem(Reply):
    id: int
    item: str
    added_at: str


@dataclass
class RecordApi:
    records: Records

    @route("GET", "/v1/timers")
    async def timers(self, query: Page) -> Listing[Timer]:
        """The timers that are running, soonest first."""
        return query.cut(Timer.each(await self.records.timers()))

    @route("GET", "/v1/lists")
    async def lists(self, query: Page) -> Listing[NamedList]:
        """The hundred longest lists."""
        sizes = await self.records.list_sizes()
        return query.cut([NamedList(id=name, size=size) for name, size in sizes.items()])

    @route("GET", "/v1/lists/{name}")
    async def list_items(self, name: str, query: Page) -> Listing[ListItem]:
        """The items of one list. A list that does not exist is empty."""
        return query.cut(ListItem.each(await self.records.list_items(name)))

    @route("GET", "/v1/calls")
    async def calls(self, query: Page) -> Listing[ToolCall]:
        """The journal of tool calls, newest first."""
        return query.cut(await self.records.calls(query.reach))
