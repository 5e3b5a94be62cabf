"""What a handler is given: a command's slots, and its way to the tools."""

import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from earsight.i18n import first_sentence, msg, recalled
from earsight.storage.calls import dictated
from earsight.tools.runner import ToolRunner
from earsight.types import Call, QuestionFrame

if TYPE_CHECKING:
    from earsight.intents.language import Language


class NotDone(Exception):
    """The message is for the wearer."""


class Slots(dict[str, str]):
    """What a sentence gave. Only a user's own sentence can lack a slot that its command needs."""

    def __init__(self, command: str, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self._command = command

    def __missing__(self, slot: str) -> str:
        raise NotDone(
            msg(
                "The sentence for {command} lacks the slot {slot}.",
                command=self._command,
                slot=repr(slot),
            )
        )


@dataclass(frozen=True)
class IntentContext:
    slots: Mapping[str, str]
    language: "Language"
    tools: ToolRunner
    question: str
    frame: QuestionFrame

    @property
    def list_name(self) -> str:
        return self.language.list_in(self.slots)

    async def call(self, tool: str, **arguments: Any) -> Any:
        """The tool's output. Raises `NotDone` if it failed, or has yet to happen."""
        call = Call(uuid.uuid4().hex, tool, arguments)
        token = dictated.set(True)
        try:
            result = await self.tools.call(call, self.question, frame=self.frame)
        finally:
            dictated.reset(token)
        if result.pending:
            raise NotDone(msg("That is not done yet."))
        if error := result.response.get("error"):
            raise NotDone(first_sentence(recalled(error)))  # the rest is advice for a model
        return result.response["output"]


Handler = Callable[[IntentContext], Awaitable[str | None]]
"""Gives what to say, or None if this turns out not to be for the device."""


def by_name(*handlers: Handler) -> dict[str, Handler]:
    """Each is named after its command."""
    return {handler.__name__: handler for handler in handlers}
