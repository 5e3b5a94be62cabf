"""`ask_openclaw`: hands a request to the user's own OpenClaw gateway.

The gateway aborts a run whose connection closes. The runner's job holds this one, so it outlives
the conversation that began it.
"""

import base64
import json
from typing import Annotated, Any

import aiohttp
from pydantic import Field
from yarl import URL

from earsight.config.tools import OpenClawSettings
from earsight.events import Bus, Sent
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.toolkit.tool import Effect, Plan, Tool, clip, planner
from earsight.tools.builtin.fetch import on_receipt, read_at_most
from earsight.tools.catalog import ToolContext
from earsight.types import Action, ToolError
from earsight.vision.tool_camera import CameraIfAllowed, ToolCamera, asked_about

MAX_ANSWER_BYTES = 2_000_000
SESSION = "earsight"
"""One session for all requests, so that a follow-up makes sense to the agent."""

_BAD_TOKEN = msg("refuses the token"), "Set openclaw.token to the gateway's gateway.auth.token."
_REFUSALS = {
    400: (msg("refuses the request"), "Check that openclaw.agent names one of its agents."),
    401: _BAD_TOKEN,
    403: _BAD_TOKEN,
    404: (
        msg("has its chat endpoint switched off"),
        "Set gateway.http.endpoints.chatCompletions.enabled to true in openclaw.json.",
    ),
    429: (msg("refuses requests for now"), "Check openclaw.token, and wait: wrong ones lock it."),
}


def tools(context: ToolContext) -> list[Tool]:
    if not (settings := context.settings.openclaw):
        return []
    gateway = OpenClaw(settings, context.camera_if_allowed, context.problems, context.bus)
    return [planner(gateway.ask_openclaw)]


class OpenClaw:
    def __init__(
        self, settings: OpenClawSettings, camera: CameraIfAllowed, problems: Problems, bus: Bus
    ) -> None:
        self._bus = bus
        self._settings = settings
        self._camera = camera
        self._problems = problems

    def ask_openclaw(
        self, request: Annotated[str, Field(min_length=1, max_length=50_000)], picture: bool = True
    ) -> Plan:
        """Hand a whole request, with the current view, to the wearer's OpenClaw agent. It can
        reach their messages, accounts and computer."""
        parts: list[dict[str, Any]] = [{"type": "text", "text": request}]
        camera = self._camera() if picture else None

        async def attach_view() -> None:
            """Now, for by the time of the approval the wearer may be looking elsewhere."""
            if camera:
                parts.append(await _view_part(camera))

        verb = msg("ask OpenClaw, with a picture") if camera else msg("ask OpenClaw")
        action = Action(verb, request, prose=True)
        return Plan(
            Effect.OUTSIDE,
            lambda: self._send(parts),
            action,
            prepare=attach_view,
            uses_camera=bool(camera),
        )

    async def _send(self, parts: list[dict[str, Any]]) -> str:
        settings = self._settings
        try:
            answer = await self._post(parts)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise self._problem(
                msg("cannot be reached"), "Start it, or correct openclaw.url."
            ) from None
        except TimeoutError:
            raise ToolError(
                msg(
                    "OpenClaw was cut off after {seconds} seconds, and may have done part of it.",
                    seconds=settings.timeout_s,
                )
            ) from None
        except aiohttp.ClientError:
            raise ToolError(
                msg("The link to OpenClaw broke, and it may have done part of it.")
            ) from None
        try:
            text = json.loads(answer)["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError):
            raise self._problem(
                msg("gave an answer that cannot be read"), "Check openclaw.url."
            ) from None
        self._problems.clear("openclaw")
        return clip(str(text or "[no answer]"))

    async def _post(self, parts: list[dict[str, Any]]) -> bytes:
        settings = self._settings
        messages = [{"role": "user", "content": parts}]
        url = URL(settings.url.get_secret_value()) / "v1/chat/completions"
        body = json.dumps({"model": f"openclaw/{settings.agent}", "messages": messages})
        frames = sum(part["type"] == "image_url" for part in parts)
        receipt = on_receipt(self._bus, Sent(url.host or "", "OpenClaw", len(body), frames=frames))
        timeout = aiohttp.ClientTimeout(total=settings.timeout_s, connect=10)
        async with (
            aiohttp.ClientSession(timeout=timeout, trace_configs=[receipt]) as session,
            session.post(
                url,
                data=body,
                headers={
                    "Content-Type": "application/json",
                    "Authorization": f"Bearer {settings.token.get_secret_value().strip()}",
                    "x-openclaw-session-key": SESSION,
                },
                allow_redirects=False,
            ) as response,
        ):
            if response.status != 200:
                failed = (
                    msg("failed with status {status}", status=response.status),
                    "Look at the gateway's log.",
                )
                raise self._problem(*_REFUSALS.get(response.status, failed))
            return await read_at_most(response, MAX_ANSWER_BYTES)

    def _problem(self, what: str, fix: str) -> ToolError:
        message = msg("The OpenClaw gateway {what}.", what=what)
        self._problems.report("openclaw", message, fix)
        return ToolError(message)


async def _view_part(camera: ToolCamera) -> dict[str, Any]:
    try:
        jpeg = await asked_about(camera)
    except ToolError as reason:
        return {"type": "text", "text": f"(No picture is attached. {reason})"}
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
