"""What was last learnt about whether Gemini answers."""

from earsight.live import Cause, Fault
from earsight.problems import Problems


class Health:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._cause: Cause | None = None

    @property
    def refuses(self) -> bool:
        """It can be reached, perhaps, but will not answer until something changes."""
        return self._cause is not None and self._cause.lasting

    @property
    def away(self) -> bool:
        return self._cause is Cause.OFFLINE or self.refuses

    def failed(self, fault: Fault) -> None:
        self._cause = fault.cause
        self._problems.report("gemini", fault.message, fault.fix)

    def answered(self) -> None:
        self._cause = None
        self._problems.clear("gemini")

    def needs_server_turns(self) -> None:
        self._problems.report(
            "turns",
            "Gemini refuses manual activity, so the server now decides when a turn ends.",
            'Set listen.turns = "server", or choose another gemini.model.',
        )
