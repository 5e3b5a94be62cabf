"""Implements `interactions.Interactions`."""

import asyncio
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Literal
from urllib.parse import quote

from earsight.config.settings import Settings
from earsight.config.tasks import Purpose
from earsight.events import Bus, Sent
from earsight.gemini.endpoint import GOOGLE
from earsight.gemini.interactions import (
    CreateLog,
    Interaction,
    InteractionError,
    InteractionRequest,
    InteractionStatus,
    Json,
    Reason,
)
from earsight.gemini.interactions.requests import body_of, model_of, wants_search
from earsight.gemini.interactions.responses import Assembly, interaction_in
from earsight.gemini.interactions.transport import HttpResponse, Transport, access, parsing
from earsight.gemini.prices import price_interaction
from earsight.gemini.search import SearchAccess
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.costs import USUAL_USD, CostTracker, OverBudget, unreported
from earsight.text import well_formed
from earsight_drivers.types import seconds_of

STREAM_S = 600
_WORKSPACE = "workspace"
_MOST_PAGES = 20
_WHY = {
    "answer": "fallback answer",
    "read": "careful reading",
    "watch": "watching",
    "summary": "summary of notes",
}
_PARTS = {"answer": "fallback", "read": "reading", "watch": "watching", "summary": "summary"}
"""In the status. A task reports its own failures."""


class GeminiInteractions:
    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        budget: CostTracker | None = None,
        search: SearchAccess | None = None,
        problems: Problems | None = None,
    ) -> None:
        self._settings = settings
        self._bus = bus
        self._budget = budget
        self._search = search or SearchAccess(settings)
        self._problems = problems or Problems(bus)
        self._wire = Transport(bus)
        self._priced: deque[str] = deque(maxlen=256)

    def require_access(self) -> None:
        """With no network, raise the `InteractionError` that a missing key would cause."""
        access()

    async def create(
        self, request: InteractionRequest, log: CreateLog | None = None
    ) -> Interaction:
        try:
            if self._budget:
                self._budget.admit(reserved=request.purpose in USUAL_USD)
        except OverBudget as over:
            raise InteractionError.over_budget(over) from None
        send = partial(self._create, request, log)
        try:
            if wants_search(request):
                reply = await self._search.attempt(model_of(request, self._settings), send)
            else:
                reply = await send(False)
        except (InteractionError, asyncio.CancelledError) as error:
            lost = not isinstance(error, InteractionError) or error.reason is Reason.IN_DOUBT
            if lost and request.purpose not in USUAL_USD:  # a task's id may yet be followed
                self._bus.publish(unreported(request.purpose))
            if isinstance(error, InteractionError) and request.purpose in _PARTS:
                self._report(_PARTS[request.purpose], error)
            raise
        if request.purpose in _PARTS:
            self._problems.clear(_PARTS[request.purpose])
        return reply

    def _report(self, part: str, failure: InteractionError) -> None:
        """The wearer hears only the message, so the status keeps Google's reason."""
        if not failure.said or failure.reason not in (Reason.QUOTA, Reason.ACCESS):
            return
        self._problems.report(part, failure.message, failure.fix)
        if failure.reason is Reason.QUOTA:  # the next request, which would clear it, may never come
            asyncio.get_running_loop().call_later(
                failure.wait_s or 3600, self._problems.clear, part
            )

    async def _create(
        self, request: InteractionRequest, log: CreateLog | None, search: bool
    ) -> Interaction:
        body = await asyncio.to_thread(body_of, request, self._settings, search=search)
        within_s = STREAM_S if body.get("stream") else 120
        before = log.sending if log else None
        async with self._wire.send(
            "POST", "interactions", body, entry=_entry(request), within_s=within_s, before=before
        ) as reply:
            if reply.streamed:
                return await self._take(await _assemble(reply, log), request.purpose)
            answer = await reply.json()
            await _name(answer, log)
            return await self._take(answer, request.purpose)

    async def get(self, id: str, purpose: Purpose) -> Interaction:
        async with self._wire.send("GET", _path("interactions", id)) as reply:
            return await self._take(await reply.json(), purpose)

    async def cancel(self, id: str, purpose: Purpose) -> None:
        ended = {"id": id, "status": "cancelled"}  # the reply's own status may lag
        try:
            async with self._wire.send("POST", _path("interactions", id, "cancel")) as reply:
                await self._take(await reply.json() | ended, purpose)
        except InteractionError as failure:
            if failure.reason is Reason.REFUSED:  # it has ended, or is a stream, and is billed
                await self._take(ended, purpose)
            elif failure.reason is not Reason.GONE:
                raise

    async def delete(self, what: Literal["interaction", "environment", "agent"], id: str) -> None:
        try:
            async with self._wire.send("DELETE", _path(f"{what}s", id)):
                pass
        except InteractionError as failure:
            if failure.reason is not Reason.GONE:
                raise

    async def files(self, environment: str) -> Mapping[str, int]:
        folder = _path("environments", environment, "files", _WORKSPACE)
        sizes, query = {}, {"recursive": "true"}
        for _ in range(_MOST_PAGES):
            async with self._wire.send("GET", folder, query=query) as reply:
                page = well_formed(await reply.json())
            with parsing():
                for file in page.get("files") or []:
                    if file["type"].lower() == "file":
                        path = file["path"].lstrip("/").removeprefix(f"{_WORKSPACE}/")
                        sizes[path] = int(file.get("size_bytes") or 0)
            if not page.get("next_page_token"):
                return sizes
            query["page_token"] = page["next_page_token"]
        raise InteractionError(Reason.REFUSED, msg("The agent made too many files to list."))

    async def download(self, environment: str, path: str) -> bytes:
        file = _path("environments", environment, "files", _WORKSPACE, *path.split("/"))
        async with self._wire.send("GET", file, query={"alt": "media"}, within_s=300) as reply:
            return await reply.content()

    async def save_agent(self, name: str, environment: str) -> str:
        base = self._settings.tasks.models.agent
        body = {"id": name, "base_agent": base, "environment": environment}
        async with self._wire.send("POST", "agents", body) as reply:
            return str((await reply.json()).get("environment_id") or "")

    async def _take(self, body: Json, purpose: Purpose) -> Interaction:
        with parsing():
            interaction = await asyncio.to_thread(interaction_in, body)
        if (
            interaction.phase is not InteractionStatus.WORKING
            and interaction.id not in self._priced
        ):
            if interaction.id:
                self._priced.append(interaction.id)
            model = getattr(self._settings.tasks.models, purpose)
            with parsing():
                usage = price_interaction(body, interaction, purpose, model)
            self._bus.publish(usage)
        return interaction


def _entry(request: InteractionRequest) -> Sent:
    """Its line on the receipt, but for its size."""
    why = _WHY.get(request.purpose, f"{request.purpose} task")
    sound_s = sum(seconds_of(m.data) for m in request.media if m.mime_type == "audio/wav")
    frames = sum(media.mime_type.startswith("image/") for media in request.media)
    frames += sum(len(result.images) for _, result in request.results)
    return Sent(GOOGLE, why, 0, sound_s, frames)


async def _assemble(reply: HttpResponse, log: CreateLog | None) -> Json:
    assembly = Assembly()
    async for event in reply.events():
        with parsing():
            assembly.add(event)
        if event.get("event_type") == "interaction.created":
            await _name(assembly.body, log)
    return assembly.body


async def _name(body: Json, log: CreateLog | None) -> None:
    if log and body.get("id"):
        await log.named(body["id"], body.get("environment_id") or "")


def _path(*segments: str) -> str:
    """Ids and file names come from outside, and must stay within their own segment."""
    if {"", ".", ".."} & set(segments):
        raise InteractionError(Reason.REFUSED, msg("Gemini gave a name that cannot be used."))
    return "/".join(quote(segment, safe="", errors="replace") for segment in segments)
