"""Lists, notes and memories."""

import asyncio
import re
from collections.abc import Container
from typing import Any, NamedTuple

from earsight.i18n import listed, msg, sentences
from earsight.intents.context import IntentContext, NotDone, by_name
from earsight.storage.search import terms_of

_MOST_READ = 40
_MOST_RECALLED = 3
_ON_A_MAP = re.compile(r"\b(nearest|closest|local|next|going)\b", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
_UNSAID = {
    "number", "name", "called", "time", "say", "said", "told", "put", "leave", "keep", "am",
    "new", "old", "again",
}  # fmt: skip
"""A question may have these though its answer does not: "my seat is 23C" gives my seat number."""
_PRESENT = {
    "lent": "lend", "gave": "give", "bought": "buy", "paid": "pay", "hid": "hide", "met": "meet",
    "sent": "send", "spent": "spend", "took": "take", "went": "go", "lost": "lose", "ate": "eat",
    "car": "park",  # "I parked on level 3" says where the car is
}  # fmt: skip


class _Fact(NamedTuple):
    text: str
    confirmed: bool


async def add_to_list(context: IntentContext) -> str:
    return str(await context.call("add_to_list", list=context.list_name, **await _items(context)))


async def remove_from_list(context: IntentContext) -> str:
    return await _change(context, **await _items(context))


async def tick_item(context: IntentContext) -> str:
    return await _change(context, action="tick", **await _items(context))


async def untick_item(context: IntentContext) -> str:
    return await _change(context, action="untick", **await _items(context))


async def edit_item(context: IntentContext) -> str:
    return await _change(context, item=context.slots["item"], rename=context.slots["new_item"])


async def clear_done(context: IntentContext) -> str:
    return await _change(context, action="clear_done")


async def read_done(context: IntentContext) -> str:
    name = context.list_name
    if not (items := (await context.call("read_list", list=name, done=True))["items"]):
        return msg("Nothing is ticked off on the {list} list.", list=name)
    return msg(
        "Ticked off on the {list} list: {items}.", list=name, items=listed(items[-_MOST_READ:])
    )


async def clear_list(context: IntentContext) -> str:
    return await _change(context, item="*")


async def read_list(context: IntentContext) -> str:
    name, items = context.list_name, await _contents(context)
    last = listed(items[-_MOST_READ:])
    if items[_MOST_READ:]:
        return msg(
            "The {list} list, of which the last {limit}: {items}.",
            list=name,
            limit=_MOST_READ,
            items=last,
        )
    return msg("The {list} list: {items}.", list=name, items=last)


async def lists(context: IntentContext) -> str:
    names = list((await context.call("read_list"))["lists"])
    return msg("Your lists: {names}.", names=listed(names)) if names else msg("You have no lists.")


async def note(context: IntentContext) -> str:
    await context.call("add_to_list", list="notes", item=context.slots["text"])
    return msg("Noted: {text}.", text=context.slots["text"])


async def remember(context: IntentContext) -> str:
    await context.call("remember", text=context.slots["text"])
    return msg("Okay.")  # the memory reads the fact back itself


async def recall_if_known(context: IntentContext) -> str | None:
    """The question may be meant for Gemini, so a memory that is only related will not do."""
    question, is_own = context.slots["text"], "mine" in context.slots
    try:
        told = await _told(context, question)
    except NotDone:
        return None
    answers = [fact for fact in told if _holds(fact.text, question, is_own=is_own)]
    if not answers:  # only the wearer can have said where their things are
        is_theirs = is_own and "where" in context.slots and not _ON_A_MAP.search(question)
        return msg("I found no record of that.") if is_theirs else None
    # The wearer's own word comes first, even if a model's is nearer to the question.
    if not answers[0].confirmed and told[0].confirmed:
        return sentences(_closest(told[0]), _closest(answers[0]))
    return _closest(answers[0])


async def recall(context: IntentContext) -> str:
    if question := context.slots.get("text"):
        told = await _told(context, question)
        return _closest(told[0]) if told else msg("I found no record of that.")
    memories = await _told(context, "", kinds=("memory",))
    if newest := [fact.text for fact in memories if fact.confirmed]:
        return msg("The latest that you told me: {text}.", text=". ".join(newest[:_MOST_RECALLED]))
    return _closest(memories[0]) if memories else msg("You have not asked me to remember anything.")


async def undo(context: IntentContext) -> str:
    return str(await context.call("undo"))


async def redo(context: IntentContext) -> str:
    return str(await context.call("undo", redo=True))


async def _items(context: IntentContext) -> dict[str, Any]:
    """Milk and eggs are two things to buy, but "call Tom and Ann" is one thing to do."""
    said = context.slots.get("ware") or context.slots["item"]
    if context.list_name != "shopping":
        return {"item": said}
    item, *more = await asyncio.to_thread(context.language.wares, said)
    return {"item": item} | ({"more": more} if more else {})


async def _change(context: IntentContext, **how: Any) -> str:
    return str(await context.call("remove_from_list", list=context.list_name, **how))


async def _told(
    context: IntentContext, query: str, kinds: Container[str] = ("memory", "note")
) -> list[_Fact]:
    """Best first, or with no query, newest first."""
    found = (await context.call("recall", query=query))["found"]
    wanted = (each for each in found if each["kind"] in kinds)
    return [_Fact(each["text"].rstrip("."), "unconfirmed" not in each) for each in wanted]


def _closest(fact: _Fact) -> str:
    if fact.confirmed:
        return msg("The closest that you told me is: {text}.", text=fact.text)
    return msg("An unconfirmed note, which may not be your words, says: {text}.", text=fact.text)


def _holds(memory: str, question: str, *, is_own: bool) -> bool:
    asked = _stems(terms_of(question))
    if len(asked) == 1 and not is_own:  # "I parked at the station" is not about the station
        return _stems(terms_of(memory))[:1] == asked
    return bool(asked) and set(asked) <= set(_stems([memory.lower()]))


def _stems(texts: list[str]) -> list[str]:
    words = re.findall(r"\w+", " ".join(texts))
    return [_ENDING.sub("", _PRESENT.get(word, word)) for word in words if word not in _UNSAID]


async def _contents(context: IntentContext) -> list[str]:
    if not (items := (await context.call("read_list", list=context.list_name))["items"]):
        raise NotDone(msg("The {list} list is empty.", list=context.list_name))
    return list(items)


HANDLERS = by_name(
    add_to_list,
    remove_from_list,
    tick_item,
    untick_item,
    edit_item,
    clear_done,
    read_done,
    clear_list,
    read_list,
    lists,
    note,
    remember,
    recall,
    recall_if_known,
    undo,
    redo,
)
