"""Warns of a low battery, and gives the status its figures."""

from collections.abc import Callable

from earsight.ports import Announcement
from earsight.problems import Problems
from earsight_drivers.types import Vitals

WARN_AT = (20, 10)
CHARGED_AT = 30
"""Well above the warning, since a battery's reading wanders with its load."""


class VitalsSocket:
    """It outlives each connection, so that coming back into range repeats no warning."""

    def __init__(self, problems: Problems, announcer: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._announcer = announcer
        self._vitals: Vitals | None = None
        self._warnings = 0

    def figures(self) -> dict[str, float | None]:
        battery, loss = (self._vitals.battery, self._vitals.loss) if self._vitals else (None, None)
        return {"battery_percent": battery, "loss_percent": loss and round(100 * loss, 1)}

    async def serve(self, vitals: Vitals) -> None:
        self._vitals = vitals
        try:
            while True:
                if vitals.battery is not None:
                    self._judge(vitals.battery)
                await vitals.battery_changed()
        finally:
            self._vitals = None

    def _judge(self, percent: int) -> None:
        due = sum(percent <= level for level in WARN_AT)
        if due > self._warnings:
            self._warnings = due
            self._problems.report("battery", "The glasses' battery is low.", "Charge them.")
            self._announcer(Announcement(f"The glasses' battery is at {percent} percent."))
        elif self._warnings and percent >= CHARGED_AT:
            self._warnings = 0
            self._problems.clear("battery")
