"""The tools for lists. Notes are the list called "notes"."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from earsight.storage import lists
from earsight.storage.calls import dictated
from earsight.storage.lists import LONGEST_ITEM, ListChange, Lists, Name, Text
from earsight.toolkit.tool import (
    MAX_OUTPUT,
    UNCONFIRMED,
    Effect,
    Plan,
    Tool,
    Transaction,
    planner,
    tool,
)
from earsight.types import ToolError

OptionalText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_ITEM)]
More = Annotated[tuple[Text, ...], Field(max_length=100)]
"""Further items of one spoken command, which `undo` takes back together."""


class ListTools:
    def __init__(self, service: Lists) -> None:
        self._service = service

    def tools(self) -> list[Tool]:
        return [
            planner(self.add_to_list, caseless=True, undeclared=("more",)),
            tool(self.read_list, Effect.NONE),
            planner(self.remove_from_list, caseless=True, undeclared=("more",)),
        ]

    def add_to_list(self, list: Name, item: Text, more: More = ()) -> Plan:
        """Add one item. Notes go in the list notes."""
        return self._plan(lists.adding(list, [item, *more], confirmed=dictated.get()))

    async def read_list(self, list: Name | None = None, done: bool = False) -> dict[str, Any]:
        """Read a list, or name all."""
        service = self._service
        items = [each.item for each in await service.items(list, done=done)] if list else []
        if not items:
            return ({"items": []} if list else {}) | {"lists": await service.sizes()}
        room, first = MAX_OUTPUT, len(items)
        while first and (room := room - len(items[first - 1]) - 4) >= 0:
            first -= 1
        listing = {"items": items[first:]} | ({"older_items_not_shown": first} if first else {})
        doubted = await service.unconfirmed_notes(list, done=done) if list else 0
        return listing | ({"unconfirmed": doubted, "note": UNCONFIRMED} if doubted else {})

    def remove_from_list(
        self,
        list: Name,
        item: OptionalText = "",
        action: Literal["tick", "untick", "clear_done"] | None = None,
        rename: OptionalText = "",
        more: More = (),
    ) -> Plan:
        """Remove an item, or * for all. Or tick or rename it."""
        wanted = [item, *more]
        if action == "clear_done" and item in ("", "*") and not (rename or more):
            return self._plan(lists.clearing_done(list))
        if not item or action == "clear_done":
            raise ToolError("Give an item, or clear_done with none.", retry=True)
        if not (action or rename):
            return self._plan(lists.removing(list, wanted))
        done = action == "tick" if action else None
        return self._plan(
            lists.editing(list, wanted, text=rename or None, done=done, confirmed=dictated.get())
        )

    def _plan(self, change: ListChange) -> Plan:
        then = self._service.publish_change
        return Plan(Effect.LOCAL, Transaction(lambda db: change(db).summary, then))
