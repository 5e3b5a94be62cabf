"""Connects through google-genai, and turns each way that can fail into a `LiveError`."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from google.auth.exceptions import GoogleAuthError, TransportError
from google.genai import errors, types
from pydantic import BaseModel
from websockets import InvalidStatus, WebSocketException

from earsight.config.proxy import Proxy
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini.credentials import Credentials, no_google_credentials
from earsight.gemini.endpoint import redacted
from earsight.gemini.live import LiveError, LiveLink, Setup
from earsight.gemini.live import errors as faults
from earsight.gemini.live.link import SdkLink, fault_from
from earsight.gemini.live.meter import Estimate, Meter, current_meter
from earsight.gemini.live.setup import connect_config
from earsight.gemini.models import model_for
from earsight.storage.costs import CostTracker

_BUILT_ON_FIRST_USE: tuple[type[BaseModel], ...] = (
    types.LiveConnectConfig,
    types.Tool,
    types.FunctionDeclaration,
    types.Part,
    types.LiveServerMessage,
    types.LiveServerContent,
    types.FunctionResponse,
)
"""Building these would hold up the first question."""


class LiveSdk:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._credentials = Credentials(settings.gemini.token_command)
        for model in _BUILT_ON_FIRST_USE:
            model.model_rebuild()

    async def prepare(self) -> None:
        if not self._settings.gemini.token_command:
            await self._credentials.access()

    @asynccontextmanager
    async def connect(
        self, setup: Setup, search: bool, bus: Bus, budget: CostTracker | None
    ) -> AsyncIterator[LiveLink]:
        model = model_for(self._settings.gemini.model, self._settings.gemini.thinking)
        prompt_size = len(setup.instruction) + len(str(setup.tools))
        estimate = Estimate(model.prices, prompt_size)
        meter = Meter(bus, budget, estimate, interpreting=setup.interpreting)
        if refusal := meter.refusal():
            raise refusal
        access = await self._credentials.access()
        config = connect_config(setup, model, self._settings, search=search)
        config.http_options = types.HttpOptions(api_version=access.api_version)
        async with AsyncExitStack() as stack:
            stack.callback(meter.close)
            current_meter.set(meter)
            try:
                session = await stack.enter_async_context(
                    access.client.aio.live.connect(model=self._settings.gemini.model, config=config)
                )
            except Exception as error:
                fault = fault_from(error, setup.handle) or _connect_fault(error, access.proxy)
                raise fault from None
            if session.setup_complete is None:  # the SDK takes any first frame for it
                raise faults.closed("")
            meter.sent()
            yield SdkLink(session, setup, model, self._settings, meter)


def _connect_fault(error: Exception, proxy: Proxy | None) -> LiveError:
    match error:
        case InvalidStatus():
            said = redacted(_message_in(error.response.body))
            return faults.upgrade_refused(error.response.status_code, said)
        case OSError() | EOFError() | WebSocketException() | TransportError():
            return LiveError.unreachable(faults.network_fix(error, proxy))
        case GoogleAuthError():
            return no_google_credentials()
        case errors.APIError() | ValueError(__context__=json.JSONDecodeError()):
            return faults.closed("")  # the first frame could not be read
        case _:
            faults.log_unexpected(error)
            return LiveError.internal()


def _message_in(body: bytes | bytearray) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):  # a page from Google's front end
        return ""
