"""Tells the wearer how to do what a double tap does, in a way that these devices have; no I/O."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What is connected now."""

    button: bool = False
    headset: bool = False
    """Many take an open microphone for a call, and then keep their button's presses."""
    keys: bool = False
    page: bool = False

    def how_to(self, goal: str, command: str) -> str:
        if self.button and not self.headset:
            return f"Double tap to {goal}."
        way = "press D" if self.keys else "use the page" if self.page else f"run {command}"
        return f"To {goal}, {'double tap, or ' * self.button}{way}."
