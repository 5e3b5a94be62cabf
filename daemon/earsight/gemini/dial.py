"""Opens Live connections, and turns each way that can fail into a `Fault`."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from google.auth.exceptions import GoogleAuthError, TransportError
from google.genai import types
from pydantic import BaseModel
from websockets import InvalidStatus

from earsight.budget import Budget
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini import faults
from earsight.gemini.credentials import Credentials, no_google_credentials
from earsight.gemini.estimate import Estimate
from earsight.gemini.link import SdkLink, fault_from
from earsight.gemini.meter import Meter, dialling
from earsight.gemini.models import model_for
from earsight.gemini.setup import connect_config
from earsight.live import Fault, Link, Setup

_BUILT_ON_FIRST_USE: tuple[type[BaseModel], ...] = (
    types.LiveConnectConfig,
    types.Tool,
    types.FunctionDeclaration,
    types.Part,
    types.LiveServerMessage,
    types.LiveServerContent,
    types.FunctionResponse,
)
"""Building these would hold up the first question, by most of a second on a Pi."""


class GeminiLive:
    """Implements `live.Live`."""

    def __init__(
        self, settings: Settings, bus: Bus | None = None, budget: Budget | None = None
    ) -> None:
        model_for(settings.gemini.model, settings.gemini.thinking)  # a mismatch stops the start
        self._settings = settings
        self._bus = bus or Bus()
        self._budget = budget
        self._credentials = Credentials(settings.gemini.token_command)

    async def prepare(self) -> None:
        for model in _BUILT_ON_FIRST_USE:
            model.model_rebuild()
        if not self._settings.gemini.token_command:
            await self._credentials.access()

    @asynccontextmanager
    async def connect(self, setup: Setup) -> AsyncIterator[Link]:
        model = model_for(self._settings.gemini.model, self._settings.gemini.thinking)
        prompt_size = len(setup.instruction) + len(str(setup.tools))
        meter = Meter(self._bus, self._budget, Estimate(model.prices, prompt_size))
        if refusal := meter.refusal():
            raise refusal
        access = await self._credentials.access()
        config = connect_config(setup, model, self._settings)
        config.http_options = types.HttpOptions(api_version=access.api_version)
        async with AsyncExitStack() as stack:
            stack.callback(meter.close)
            dialling.set(meter)
            try:
                session = await stack.enter_async_context(
                    access.client.aio.live.connect(model=self._settings.gemini.model, config=config)
                )
            except Exception as error:
                raise fault_from(error, setup.handle) or _dial_fault(error) from None
            if session.setup_complete is None:  # the SDK takes any first frame for it
                raise faults.closed("")
            meter.sent()
            yield SdkLink(session, setup, model, self._settings, meter)


def _dial_fault(error: Exception) -> Fault:
    match error:
        case InvalidStatus():
            return faults.upgrade_refused(error.response.status_code)
        case GoogleAuthError() if not isinstance(error, TransportError):
            return no_google_credentials()
        case OSError() if error.strerror:
            return Fault.unreachable(error.strerror)
        case _:  # only the type, since the message may quote a header or a frame
            return Fault.unreachable(type(error).__name__)
