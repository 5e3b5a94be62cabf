"""Lists, notes and memories."""

import re

from earsight.commands.errand import Errand, NotDone, by_name, in_a_row

_MOST_READ = 40
_BETWEEN_WARES = re.compile(r",? and |, ")


async def add_to_list(errand: Errand) -> str:
    name, items = errand.list_name, _items(errand)
    for item in items:
        await errand.call("add_to_list", list=name, item=item)
    return f"Added {in_a_row(items)} to the {name} list."


async def remove_from_list(errand: Errand) -> str:
    name, said = errand.list_name, []
    for item in _items(errand):
        try:
            said.append(await errand.call("remove_from_list", list=name, item=item))
        except NotDone as reason:
            said.append(f"{item}: {reason}")
    return " ".join(said)


async def clear_list(errand: Errand) -> str:
    await _contents(errand)
    return str(await errand.call("remove_from_list", list=errand.list_name, item="*"))


async def read_list(errand: Errand) -> str:
    items = await _contents(errand)
    which = f", of which the last {_MOST_READ}" if items[_MOST_READ:] else ""
    return f"The {errand.list_name} list{which}: {in_a_row(items[-_MOST_READ:])}."


async def lists(errand: Errand) -> str:
    names = list((await errand.call("read_list"))["lists"])
    return f"Your lists: {in_a_row(names)}." if names else "You have no lists."


async def note(errand: Errand) -> str:
    await errand.call("add_to_list", list="notes", item=errand.slots["text"])
    return f"Noted: {errand.slots['text']}."


async def remember(errand: Errand) -> str:
    await errand.call("remember", text=errand.slots["text"])
    return "Okay."  # the memory reads the fact back itself


async def recall_if_known(errand: Errand) -> str | None:
    found = (await errand.call("recall", query=errand.slots["text"]))["found"]
    told = [each["text"] for each in found if each["kind"] in ("memory", "note")]
    return f"The closest that you told me is: {told[0].rstrip('.')}." if told else None


async def recall(errand: Errand) -> str:
    return await recall_if_known(errand) or "I found no record of that."


async def undo(errand: Errand) -> str:
    return str(await errand.call("undo"))


def _items(errand: Errand) -> list[str]:
    """Milk and eggs are two things to buy, but "call Tom and Ann" is one thing to do."""
    said = errand.slots.get("ware") or errand.slots["item"]
    return _BETWEEN_WARES.split(said) if errand.list_name.casefold() == "shopping" else [said]


async def _contents(errand: Errand) -> list[str]:
    if not (items := (await errand.call("read_list", list=errand.list_name))["items"]):
        raise NotDone(f"The {errand.list_name} list is empty.")
    return list(items)


HANDLERS = by_name(
    add_to_list,
    remove_from_list,
    clear_list,
    read_list,
    lists,
    note,
    remember,
    recall,
    recall_if_known,
    undo,
)
