"""What other programs may do with the glasses: a doorbell's message, or an agent's tool call.

Such a program may be fooled, as the model may. Each of its tools is `agent_NAME` to the runner,
so it has its own policy and is in the journal, and it never gets more than the model would.
"""

import asyncio
import uuid
from collections import defaultdict, deque
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, StringConstraints
from pydantic_core import to_json

from earsight.clock import now
from earsight.config.tools import ToolboxSettings
from earsight.conversation.announcements import AnnouncementQueue
from earsight.conversation.confirmation import LONGEST_ANSWER_S
from earsight.conversation.conversation import Conversation
from earsight.conversation.inbox import Inbox
from earsight.events import Bus, Earcon, Event, Forgotten, Sent, State, StateChanged
from earsight.i18n import msg, recalled
from earsight.speech.transcriber import Transcriber
from earsight.storage.lists import NOTES
from earsight.text import visible
from earsight.toolkit.tool import Effect, Plan, PlannedCall, Tool, clip, planner, tool
from earsight.tools.catalog import Catalog
from earsight.tools.runner import ToolRunner
from earsight.types import Action, Announcement, Call, NotFound, Result, ToolError
from earsight.worker.process import WorkerError
from earsight_drivers.types import MIC_BYTES_PER_S

LONGEST_MESSAGE = 500
"""Characters: about half a minute."""
MOST_WAITING = 10
"""Messages of one sender, so that none can crowd out another."""
MOST_CALLS = {60: 10, 3600: 100}
"""Of one tool by one sender, in so many seconds."""
MOST_AT_ONCE = 4
"""Calls that may be waiting for approval. The rest of `MAX_OPEN` is kept for the wearer's own."""
ANSWER_WITHIN_S = 120

_PREFIX = "agent_"
_SHARED = ("set_timer", "timers", "add_to_list", "read_list", "remove_from_list")


def _one_line(text: str) -> str:
    """So that no part of it is shown apart from its sender's name."""
    if not (line := " ".join(visible(text).split())):
        raise ValueError("there is nothing to say")
    return line


MessageText = Annotated[
    str, StringConstraints(max_length=LONGEST_MESSAGE), AfterValidator(_one_line)
]

_caller: ContextVar[tuple[str, str]] = ContextVar("caller")
"""The sender's name and the call's question. The model's calls have none, and are refused."""


class CallRefused(Exception):
    """The call was not taken, or was withdrawn."""


class TooManyCalls(CallRefused):
    pass


class AgentTools:
    """A `ToolSource` that declares nothing to the model."""

    def __init__(
        self,
        catalog: Catalog,
        queue: AnnouncementQueue,
        inbox: Inbox,
        transcriber: Transcriber,
        settings: ToolboxSettings,
    ) -> None:
        self._catalog = catalog
        self._queue = queue
        self._inbox = inbox
        self._transcriber = transcriber
        self._settings = settings
        self._tools: list[Tool] = []

    def declared(self) -> Sequence[Tool]:
        return ()

    def tools(self) -> Sequence[Tool]:
        if not self._tools:
            own = (
                planner(self.look, policy="ask"),
                tool(self.say, Effect.NONE),  # or a full disk would silence the doorbell
                planner(self.ask, policy="ask"),
            )
            self._tools = [
                *map(self._for_agents, own),
                self._shared("recall", asks=True),
                *map(self._shared, _SHARED),
            ]
        return self._tools

    def offered(self) -> dict[str, Tool]:
        """Those that the settings do not deny, by the names that an agent knows."""
        named = {each.name.removeprefix(_PREFIX): each for each in self.tools()}
        denies = self._settings.denies
        return {n: each for n, each in named.items() if not (denies(n) or denies(each.name))}

    def look(self) -> Plan:
        """Take a picture of what the wearer sees now. It may wait for their approval."""
        action = Action(msg("let {sender} take a picture", sender=_sender()))
        return replace(self._as_the_model("look", {}).plan, action=action)

    async def say(self, text: MessageText) -> Result:
        """Have the glasses say a short message, with your name, at the next quiet moment."""
        await self._inbox.add(_from_caller(text))
        return Result({"output": "It is queued, and has not been heard yet."})

    def ask(self, question: MessageText) -> Plan:
        """Ask the wearer aloud, and get their short spoken answer as text, which may be misheard.
        It may wait for their approval."""
        try:
            self._transcriber.folder()
        except ToolError:
            fix = "Turn on offline.recognition, and run: earsight models"
            raise ToolError(f"The device cannot recognise speech. {fix}") from None
        action = Action(msg("let {sender} ask you something and hear the answer", sender=_sender()))
        return Plan(Effect.NONE, partial(self._ask, _from_caller(question)), action)

    async def _ask(self, question: Announcement) -> dict[str, Any]:
        try:
            audio = await asyncio.wait_for(self._queue.ask(question), ANSWER_WITHIN_S)
            words = await self._transcriber.transcribe(audio) if audio else ""
        except TimeoutError:
            raise ToolError("There was no quiet moment to ask in.", retry=True) from None
        except WorkerError:
            self._queue.post(Announcement(msg("I could not make out your answer."), Earcon.ERROR))
            raise ToolError("Recognising the answer failed.", retry=True) from None
        sender = question.sender
        if words:
            said = msg("I told {sender} that you said: {words}", sender=sender, words=words)
        else:
            said = msg("{sender} got no answer.", sender=sender)
        self._queue.post(Announcement(said, question=question.question))
        if not words:
            raise ToolError("The wearer gave no answer.")
        return {"answer": words, "cut_short": len(audio) >= LONGEST_ANSWER_S * MIC_BYTES_PER_S}

    def _shared(self, name: str, *, asks: bool = False) -> Tool:
        """One of the model's tools."""
        theirs = self._catalog.named(name)
        plan = partial(self._plan_shared, name)
        return self._for_agents(replace(theirs, plan=plan, policy="ask" if asks else None))

    def _plan_shared(self, name: str, arguments: dict[str, Any]) -> PlannedCall:
        sender = _sender()
        if name == "set_timer" and arguments.get("label"):  # it will be said in the device's voice
            arguments = arguments | {"label": f"{sender}: {arguments['label']}"}
        planned = self._as_the_model(name, arguments)
        plan, action = planned.plan, planned.action
        action = replace(action, verb=msg("let {sender} {act}", sender=sender, act=action.verb))
        if name == "recall":
            verb = msg("let {sender} search your memories, notes and history for", sender=sender)
            action = Action(verb, planned.arguments["query"] or msg("anything"), prose=True)
        elif name != "add_to_list" and NOTES in (planned.arguments.get("list") or ""):
            # Or reading the notes would be a way round the approval of `recall`.
            if "recall" not in self.offered():
                raise ToolError("The user's settings keep the notes from agents.")
            trusted = self._settings.policy_of(f"{_PREFIX}recall") == "allow"
            plan = replace(plan, must_ask=plan.must_ask or not trusted)
        return replace(planned, plan=replace(plan, action=action))

    def _as_the_model(self, name: str, arguments: dict[str, Any]) -> PlannedCall:
        planned = self._catalog.understand(Call("", name, arguments))
        must_ask = self._catalog.standing_approval(planned) is None
        return replace(planned, plan=replace(planned.plan, must_ask=must_ask, permitted=False))

    def _for_agents(self, inner: Tool) -> Tool:
        def plan(arguments: dict[str, Any]) -> PlannedCall:
            if not _caller.get(None):
                raise ToolError(f"There is no tool {outer.name!r}.")
            return replace(inner.plan(arguments), tool=outer)

        outer = replace(inner, name=_PREFIX + inner.name, plan=plan)
        return outer


class AgentGateway:
    """Takes each call within its limits, and accounts for what comes of it."""

    def __init__(
        self,
        tools: AgentTools,
        runner: ToolRunner,
        queue: AnnouncementQueue,
        inbox: Inbox,
        conversation: Conversation,
        bus: Bus,
    ) -> None:
        self.offered = tools.offered
        self._runner = runner
        self._queue = queue
        self._inbox = inbox
        self._conversation = conversation
        self._bus = bus
        self._calls: dict[tuple[str, str], deque[float]] = defaultdict(
            partial(deque, maxlen=max(MOST_CALLS.values()))
        )
        self._running: dict[asyncio.Task[Result], str] = {}

    async def call(self, sender: str, name: str, arguments: dict[str, Any]) -> Result:
        """Raises `CallRefused` or `NotFound`. Cancelling it withdraws the call, as privacy does."""
        self._admit(sender, name)
        call, question = Call("", _PREFIX + name, arguments), f"agent-{sender}-{uuid.uuid4().hex}"
        withdrawn = False

        def on_event(event: Event) -> None:
            nonlocal withdrawn
            if event in (StateChanged(State.PRIVATE), Forgotten()):
                withdrawn = True
                self._runner.cancel(call, question)

        work = asyncio.create_task(self._run(sender, call, question))
        self._running[work] = name
        work.add_done_callback(self._running.pop)
        try:
            with self._bus.subscribed(on_event):
                result = await asyncio.shield(work)  # a change is told even if the agent has gone
        except asyncio.CancelledError:
            self._runner.cancel(call, question)
            raise
        if withdrawn:
            raise CallRefused("The wearer went private or erased something, so there is no result.")
        if result.images and name != "look":  # only `look` has the shutter, and its approval
            result = Result({"output": {**result.response["output"], "pictures": "withheld"}})
        if name != "say":
            size = len(to_json(result.response)) + sum(len(each.data) for each in result.images)
            self._bus.publish(Sent(f"agent {sender}", name, size, frames=len(result.images)))
        return result

    async def _run(self, sender: str, call: Call, question: str) -> Result:
        _caller.set((sender, question))
        result = await self._runner.call(call, question, wait_for_result=True)
        # No model is there to tell the wearer that an alarm was cancelled.
        done = result.response.get("output")
        if self._runner.effects(question) and isinstance(done, str):
            line = clip(_one_line(done), 200)  # which is plain English, where `done` is a message
            await self._inbox.add(_from_caller(done if line == done else recalled(line)))
        return result

    def _admit(self, sender: str, name: str) -> None:
        if name not in self.offered():
            raise NotFound(f"There is no tool {name[:64]!r}, or the owner's settings deny it.")
        if self._conversation.state is State.PRIVATE:
            raise CallRefused("The wearer wants privacy. Try again later.")
        calls = self._calls[sender, name]
        for seconds, most in MOST_CALLS.items():
            if len(calls) >= most and (wait_s := calls[-most] + seconds - now()) > 0:
                limit = f"The limit is {most} in {seconds} seconds."
                raise TooManyCalls(f"{limit} Try again in {wait_s + 1:.0f} seconds.")
        if self._queue.messages_from(sender) >= MOST_WAITING:
            raise TooManyCalls(f"{MOST_WAITING} of your messages are waiting to be said.")
        under_way = sum(each != "say" for each in self._running.values())
        if name != "say" and under_way >= MOST_AT_ONCE:
            raise TooManyCalls(f"{MOST_AT_ONCE} calls are under way already.")
        calls.append(now())


def _sender() -> str:
    return _caller.get()[0]


def _from_caller(text: str) -> Announcement:
    sender, question = _caller.get()
    return Announcement(text, question=question, sender=sender)
