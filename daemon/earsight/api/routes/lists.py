"""The routes for lists and notes."""

from dataclasses import dataclass

from aiohttp import web
from pydantic import Field, StrictBool

from earsight.api.route import route
from earsight.api.schemas import ApiError, Body, Listing, Numbered, Page, Response
from earsight.storage import lists
from earsight.storage.lists import Item, Lists, Name, Text
from earsight.tasks.spec import Id


class NewItem(Body):
    item: Text


class ItemEdit(Body):
    item: Text | None = None
    done: StrictBool | None = None


class ItemPage(Page):
    done: bool = Field(False, description="List the ticked items instead")
    all: bool = Field(False, description="List both")


class NamedList(Response):
    id: str
    size: int = Field(description="Of the items that are not ticked")


class ListItem(Response):
    id: int
    item: str
    added_at: str
    done: bool


class AddedItem(ListItem):
    duplicate: bool = Field(description="It was there already, so nothing was added")


class Cleared(Response):
    removed: int


@dataclass
class ListApi:
    service: Lists

    @route("GET", "/v1/lists")
    async def list_names(self, query: Page) -> Listing[NamedList]:
        """The lists, longest first."""
        sizes = await self.service.sizes(query.reach)
        return query.cut([NamedList(id=name, size=size) for name, size in sizes.items()])

    @route("GET", "/v1/lists/{name}")
    async def list_items(self, name: str, query: ItemPage) -> Listing[ListItem]:
        """The items of one list that are not ticked. A list that does not exist is empty."""
        items = await self.service.items(name, done=None if query.all else query.done)
        return query.cut(ListItem.each(items))

    @route("GET", "/v1/lists/{name}/markdown", gives="text/markdown")
    async def list_markdown(self, name: str) -> web.Response:
        """One list, as a document."""
        body = (await self.service.markdown(name)).encode(errors="replace")
        return web.Response(body=body, content_type="text/markdown", charset="utf-8")

    @route("POST", "/v1/lists/{name}")
    async def add_item(self, name: Name, body: NewItem) -> AddedItem:
        """Add an item, unless it is there already. Notes may repeat."""
        outcome = await self.service.apply(lists.adding(name, [body.item], confirmed=True))
        return AddedItem(**vars(Item.of(outcome.rows[0])), duplicate=not outcome.changed)

    @route("POST", "/v1/lists/{name}/clear_done")
    async def clear_done(self, name: Name) -> Cleared:
        """Remove the items that are ticked."""
        return Cleared(removed=len((await self.service.apply(lists.clearing_done(name))).rows))

    @route("PATCH", "/v1/lists/{name}/{id}")
    async def edit_item(self, name: Name, id: Id, body: ItemEdit) -> ListItem:
        """Reword, tick or untick an item."""
        if body.item is None and body.done is None:
            raise ApiError(400, "invalid_request", "body: Give item or done")
        change = lists.editing(name, [id], text=body.item, done=body.done, confirmed=True)
        return ListItem.of(Item.of((await self.service.apply(change)).rows[0]))

    @route("DELETE", "/v1/lists/{name}/{id}")
    async def remove_item(self, name: Name, id: Id) -> Numbered:
        """Remove an item."""
        await self.service.apply(lists.removing(name, [id]))
        return Numbered(id=id)
