"""The meter on one Live connection: it records what leaves, and can refuse to let more go."""

from earsight.budget import Budget, OverBudget
from earsight.events import Bus
from earsight.gemini.tab import Tab
from earsight.gemini.tally import Tally
from earsight.live import Cause, Fault


class Outlet:
    def __init__(self, bus: Bus, budget: Budget | None, tab: Tab) -> None:
        self._bus = bus
        self._budget = budget
        self.tab = tab
        self.tally = Tally(bus)

    def refusal(self) -> Fault | None:
        try:
            if self._budget:
                self._budget.admit()
        except OverBudget as over:
            return Fault(Cause.SPENT, over.message, over.fix)
        return None

    def sent(self, *, characters: int = 0, sound_s: float = 0, frames: int = 0) -> None:
        self.tab.sent(characters=characters, sound_s=sound_s, frames=frames)
        self.tally.add(sound_s=sound_s, frames=frames)

    def close(self) -> None:
        self.tally.add()
        if guess := self.tab.close():
            self._bus.publish(guess)
