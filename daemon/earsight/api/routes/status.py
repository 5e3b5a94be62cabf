"""The routes that tell how the daemon is."""

from dataclasses import dataclass
from typing import Any

from earsight.api.route import route
from earsight.api.routes.modes import ModeResponse
from earsight.api.schemas import Listing, Response
from earsight.conversation.conversation import Conversation
from earsight.devices.manager import Devices
from earsight.events import Problem, State
from earsight.modes.manager import Modes
from earsight.problems import Finding, Problems


class HealthResponse(Response):
    ok: bool


class StatusResponse(Response):
    state: State
    waiting_questions: int
    modes: list[ModeResponse]
    problems: list[Problem]
    devices: list[dict[str, Any]]


@dataclass
class StatusApi:
    conversation: Conversation
    devices: Devices
    problems: Problems
    modes: Modes

    @route("GET", "/healthz")
    async def health(self) -> HealthResponse:
        """Answers once the daemon has started."""
        return HealthResponse(ok=True)

    @route("GET", "/v1/status")
    async def status(self) -> StatusResponse:
        """The state, devices, modes and waiting questions, and each problem with its fix."""
        return StatusResponse(
            state=self.conversation.state,
            waiting_questions=len(self.conversation.queue.waiting),
            modes=ModeResponse.each(self.modes.runs),
            problems=self.problems.current,
            devices=self.devices.status(),
        )

    @route("POST", "/v1/devices/trial")
    async def try_devices(self) -> Listing[Finding]:
        """Use the microphone, the speaker and the camera for real, and tell what came of it."""
        return Listing(items=list(await self.devices.selftest()))
