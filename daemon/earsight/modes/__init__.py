"""Work that lasts minutes or hours, beside the turns. These names are the API for writing one."""

from earsight.modes.mode import Ending, Mode, ModeHost, ModeRun

__all__ = ["Ending", "Mode", "ModeHost", "ModeRun"]
