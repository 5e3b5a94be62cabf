"""Keeps one MCP server connected, and makes tools of what it offers."""

import asyncio
import base64
import importlib
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from earsight.clock import now
from earsight.config.proxy import BadProxy, proxy_for
from earsight.config.tools import McpSettings
from earsight.events import Bus, Sent
from earsight.i18n import msg
from earsight.problems import Problems, log_without_message
from earsight.toolkit.schema import MAX_DESCRIPTION, ArgumentSchema, legal_name
from earsight.toolkit.tool import Effect, Plan, PlannedCall, Tool, clip
from earsight.tools.remote import LoginRefused, RemoteError, from_connection
from earsight.types import Image, Result, ToolError
from earsight.vision.frames import FitImage
from earsight.waits import backoff_s, raise_if_cancelled

if TYPE_CHECKING:
    from earsight.tools.mcp.client import McpClient, McpResult, McpTool

log = logging.getLogger(__name__)

START_S = 120
"""A server that `npx` or `uvx` must first download is slow to start."""
CHECK_EVERY_S = 30
RETRY_S = 300
MAX_IMAGES = 4
MAX_IMAGE_BASE64 = 20_000_000


class Server:
    def __init__(
        self,
        name: str,
        settings: McpSettings,
        reserved: Collection[str],
        fit_image: FitImage,
        problems: Problems,
        bus: Bus | None = None,
    ) -> None:
        self.name = name
        self.prefix = legal_name(f"{name}_", ())
        self.tools: list[Tool] = []
        """They stay while it is away, so that a call is told why it cannot run."""
        self.tried = asyncio.Event()
        self._settings = settings
        self._reserved = reserved
        self._fit_image = fit_image
        self._bus = bus or Bus()
        self._problems = problems
        self._offers: list[McpTool] = []
        self._client: McpClient | None = None
        self._ready = asyncio.Event()
        self._calls = 0
        self._used = False
        """Since it was last checked."""
        self._lost: asyncio.Queue[Exception | None] = asyncio.Queue(1)

    async def run(self, on_new_tools: Callable[[], None]) -> None:
        """`on_new_tools` is called whenever its tools have changed."""
        await asyncio.to_thread(importlib.import_module, "earsight.tools.mcp.client")
        failures = 0
        while True:
            began, refused = now(), False
            try:
                await self._serve(on_new_tools)
                failures = 0  # its session lapsed, which is no fault
            except Exception as error:
                raise_if_cancelled()
                self._report(error)
                refused = isinstance(self._remote_fault(error), LoginRefused)
            self.tried.set()
            had_been_working = now() - began > 2 * START_S
            failures = 1 if had_been_working else failures + 1
            await asyncio.sleep(RETRY_S if refused else backoff_s(failures, longest_s=RETRY_S))

    async def _serve(self, on_new_tools: Callable[[], None]) -> None:
        from earsight.tools.mcp.client import connect

        self._lost = asyncio.Queue(1)
        async with (
            asyncio.timeout(START_S) as starting,
            connect(self._settings, self._note_sent) as client,
        ):
            starting.reschedule(None)
            refresh = partial(self._refresh_tools, client, on_new_tools)
            try:
                await refresh()
                self._client = client
                self._ready.set()
                self._problems.clear(f"mcp.{self.name}")
                self.tried.set()
                await self._watch(refresh)
            finally:
                self._client = None
                self._ready.clear()

    def _note_sent(self, host: str, size: int) -> None:
        self._bus.publish(Sent(host, f"MCP server {self.name}", size))

    async def _watch(self, check: Callable[[], Awaitable[None]]) -> None:
        while True:
            with suppress(TimeoutError):
                lost = await asyncio.wait_for(self._lost.get(), CHECK_EVERY_S)
                break
            # A remote server is sent nothing while it is not in use. And many servers do one thing
            # at a time, so none is checked during a call, which has its own limit.
            if (self._used or not self._settings.url) and not self._calls:
                self._used = False
                await check()
        if lost:
            raise lost

    async def _refresh_tools(self, client: "McpClient", on_new_tools: Callable[[], None]) -> None:
        async with asyncio.timeout(self._settings.timeout_s):
            offers = await client.list_tools()
        if offers != self._offers:
            self.tools = await asyncio.to_thread(self._make_tools, offers)
            self._offers = offers
            on_new_tools()

    def _make_tools(self, offers: "list[McpTool]") -> list[Tool]:
        taken, tools = set(self._reserved), []
        for offer in offers:
            taken.add(name := legal_name(self.prefix + offer.name, taken))
            tools.append(self._make_tool(name, offer))
        return tools

    def _make_tool(self, name: str, offer: "McpTool") -> Tool:
        def plan(arguments: dict[str, Any]) -> PlannedCall:
            self._connected()
            # A server's own word that a tool only reads is not taken.
            run = partial(self._call, offer.name, arguments)
            return PlannedCall(made, arguments, Plan(Effect.OUTSIDE, run))

        description = " ".join(offer.description.split())[:MAX_DESCRIPTION] or offer.name
        made = Tool(
            name, description, ArgumentSchema.of(offer.schema), plan, policy=self._settings.policy
        )
        return made

    def _connected(self) -> "McpClient":
        if self._client is None:
            raise ToolError(msg("The MCP server {name} is away.", name=self.name), retry=True)
        return self._client

    async def _call(self, name: str, arguments: dict[str, Any]) -> Result:
        if not (answer := await self._send(name, arguments)):  # a session lapses while it is idle
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ready.wait(), self._settings.timeout_s)
            if not (answer := await self._send(name, arguments)):
                raise ToolError(
                    msg("The MCP server {name} drops its sessions.", name=self.name), retry=True
                )
        text = clip("\n".join(answer.texts))
        if answer.failed:
            raise ToolError(text or msg("It failed, and gave no reason."))
        fitted = [await self._fit(each) for each in answer.images[:MAX_IMAGES]]
        images = [each for each in fitted if each]
        if left_out := len(answer.images) - len(images):
            text += f"\n[{left_out} of its pictures cannot be shown]"
        return Result({"output": text or "Done."}, images)

    async def _send(self, name: str, arguments: dict[str, Any]) -> "McpResult | None":
        client = self._connected()
        self._calls += 1
        self._used = True
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                answer = await client.call(name, arguments)
        except Exception as error:
            self._disconnect(client, error)
            reason = self._describe(error)
            raise ToolError(
                msg("{reason} The call may or may not have worked.", reason=reason)
            ) from None
        finally:
            self._calls -= 1
        if not answer:
            self._disconnect(client, None)
        return answer

    def _disconnect(self, client: "McpClient", error: Exception | None) -> None:
        """`run` then reports the error, if there is one, and connects again."""
        if client is self._client and self._ready.is_set():
            self._ready.clear()
            self._lost.put_nowait(error)

    async def _fit(self, encoded: str) -> Image | None:
        with suppress(ValueError):
            if len(encoded) <= MAX_IMAGE_BASE64:
                image = await asyncio.to_thread(base64.b64decode, encoded)
                return Image((await self._fit_image(image)).jpeg)
        return None

    def _report(self, error: Exception) -> None:
        self._problems.report(f"mcp.{self.name}", self._describe(error), self._fix(error))

    def _remote_fault(self, error: BaseException) -> RemoteError | None:
        return from_connection(error, f"mcp.{self.name}.url") if self._settings.url else None

    def _fix(self, error: Exception) -> str:
        if not self._settings.url:
            return "Try its command by hand."
        try:
            proxy = proxy_for(self._settings.url.get_secret_value())
        except BadProxy as bad:
            return str(bad)
        fault = self._remote_fault(error)
        fix = fault.fix if fault else "Check its url and headers."
        return f"{fix} Check the proxy in {proxy.variable} too." if proxy else fix

    def _describe(self, error: BaseException) -> str:
        """Never the error's own text, which may quote an address with a key in it."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if fault := self._remote_fault(error):
            what = fault.what
        elif isinstance(error, TimeoutError):
            what = msg("does not answer")
        elif isinstance(error, FileNotFoundError | PermissionError):
            what = msg("cannot start: {reason}", reason=error.strerror)
        elif isinstance(error, BadProxy):
            what = msg("cannot be reached, because the proxy setting is not valid")
        elif isinstance(error, TypeError | AttributeError | LookupError | NameError | ImportError):
            log_without_message(log, f"using the MCP server {self.name}", error)
            what = msg(
                "cannot be used, because of an internal error ({error})", error=type(error).__name__
            )
        else:
            what = msg(
                "has stopped, or cannot be reached or understood ({error})",
                error=type(error).__name__,
            )
        return msg("The MCP server {name} {what}.", name=self.name, what=what)
