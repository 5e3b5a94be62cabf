"""`send_message`. The model knows the contacts by name alone."""

import asyncio
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, SecretStr

from earsight import clock
from earsight.events import Earcon, Sent
from earsight.i18n import msg, sentences
from earsight.problems import Finding
from earsight.text import visible
from earsight.toolkit.tool import Effect, Plan, Tool, planner
from earsight.tools.catalog import ToolContext
from earsight.tools.remote import InDoubt, RemoteError, not_installed
from earsight.types import Action, Announcement, Result, ToolError
from earsight.vision.tool_camera import asked_about
from earsight.waits import backoff_s

if TYPE_CHECKING:
    from earsight.tools.messages.channel import Channel

MAX_TEXT = 4000
ASK_AGAIN_AFTER_S = 120
GIVE_UP_AFTER_S = 3600

_NOT_SENT = msg("Nothing was sent.")
_PERHAPS_SENT = msg("It may or may not have been sent.")


def tools(context: ToolContext) -> list[Tool]:
    if not (names := tuple(context.settings.contacts)):
        return []

    def send_message(
        to: Literal[names],  # type: ignore[valid-type]
        text: Annotated[str, Field(max_length=MAX_TEXT)],
        picture: bool = False,
    ) -> Plan:
        """Send a message in the wearer's words, with the current view if they ask for a picture."""
        # What cannot be heard in the read-back must not be sent.
        if not (text := visible(text).strip()):
            raise ToolError(msg("The message has no text."), retry=True)
        message = OutgoingMessage(context, to, text, picture)
        return Plan(
            Effect.OUTSIDE,
            message.send,
            message.action,
            prepare=message.prepare,
            uses_camera=picture,
        )

    return [planner(send_message, caseless=True)]


def check_contact(name: str, url: SecretStr) -> Finding:
    """For `doctor`. It blocks, and sends no message."""
    part = f"contacts.{name}"
    try:
        channel = _open(name, url)
        if channel.sign_in():
            return Finding(part, True, "the mail server accepted the sign-in")
    except RemoteError as fault:
        return Finding(part, False, _describe(name, fault), fault.fix)
    return Finding(part, None, f"a valid address for {channel.kind}, which only a message can try")


@dataclass
class OutgoingMessage:
    context: ToolContext
    to: str
    text: str
    picture: bool
    _jpeg: bytes | None = None

    @property
    def action(self) -> Action:
        plain = msg("send {to} this message", to=self.to)
        with_picture = msg("send {to} a picture and this message", to=self.to)
        return Action(with_picture if self.picture else plain, self.text, natural=True)

    async def prepare(self) -> None:
        """The picture is taken now, for by the approval the wearer may be looking elsewhere."""
        try:
            url = self.context.settings.contacts[self.to]
            self._channel = channel = await asyncio.to_thread(_open, self.to, url)
        except RemoteError as fault:
            raise ToolError(sentences(self._report(fault), _NOT_SENT)) from None
        if len(self.text) > channel.longest:
            limit = msg(
                "A message to {to} takes at most {longest} characters.",
                to=self.to,
                longest=channel.longest,
            )
            raise ToolError(limit, retry=True)
        if not self.picture:
            return
        if not channel.takes_pictures:
            raise ToolError(
                msg("A message to {to} cannot carry a picture.", to=self.to), retry=True
            )
        if not (camera := self.context.camera_if_allowed()):
            raise ToolError(msg("The user's settings forbid pictures."), retry=True)
        self._jpeg = await asked_about(camera)

    async def send(self) -> Result:
        began = approved_at = clock.stamp()
        if not await self._try():
            waiting = msg(
                "Your message to {to} is not sent yet. It waits for the network.", to=self.to
            )
            telling = asyncio.create_task(
                self.context.announcer.announce(Announcement(waiting, Earcon.ERROR))
            )
            try:
                while True:
                    await self._until_reachable(began)
                    if clock.age(approved_at) > ASK_AGAIN_AFTER_S:
                        await self._ask_again()
                        approved_at = clock.stamp()
                    if await self._try():
                        break
            finally:
                telling.cancel()
        sent = msg("Your message to {to} is sent.", to=self.to)
        return Result({"output": sent}, announcement=sent)

    async def _try(self) -> bool:
        """False if no connection was made, which is the only failure that is tried again."""
        left = True  # should it be cancelled, the thread goes on
        try:
            await asyncio.to_thread(self._channel.send, self.text, self._jpeg)
        except InDoubt as fault:
            raise ToolError(sentences(self._report(fault), _PERHAPS_SENT)) from None
        except RemoteError as fault:
            reason = self._report(fault)
            if left := not fault.unreachable:
                raise ToolError(sentences(reason, _NOT_SENT)) from None
            return False
        finally:
            if left:
                self._note_sent()
        self.context.problems.clear(f"contacts.{self.to}")
        return True

    async def _until_reachable(self, began: float) -> None:
        tries = 3
        while clock.age(began) < GIVE_UP_AFTER_S:
            await asyncio.sleep(backoff_s(tries := tries + 1, longest_s=20))
            if await asyncio.to_thread(self._channel.is_reachable):
                return
        raise ToolError(
            msg("Your message to {to} waited for an hour, and was not sent.", to=self.to)
        )

    async def _ask_again(self) -> None:
        action = replace(
            self.action, verb=msg("still {act}, which had to wait", act=self.action.verb)
        )
        arguments = {"to": self.to, "text": self.text, "picture": self.picture}
        verdict = await self.context.approver.ask("send_message", arguments, action)
        if not verdict.approved:
            raise ToolError(
                msg("Your message to {to} was not approved again, and was not sent.", to=self.to)
            )

    def _note_sent(self) -> None:
        """By name, since the model can read the receipt, and a host may be a key or a topic."""
        size = len(self.text.encode()) + len(self._jpeg or b"")
        to = f"{self.to} ({self._channel.kind})"
        self.context.bus.publish(Sent(to, "send_message", size, frames=int(self.picture)))

    def _report(self, fault: RemoteError) -> str:
        message = _describe(self.to, fault)
        self.context.problems.report(f"contacts.{self.to}", message, fault.fix)
        return message


def _open(name: str, url: SecretStr) -> "Channel":
    try:
        from earsight.tools.messages.channel import Channel
    except ImportError:
        raise not_installed("messages") from None
    return Channel(url.get_secret_value().strip(), f"contacts.{name}")


def _describe(name: str, fault: RemoteError) -> str:
    return msg("The service for messages to {to} {what}.", to=name, what=fault.what)
