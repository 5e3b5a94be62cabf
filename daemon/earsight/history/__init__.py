"""Each conversation, as it is stored on the device."""

from earsight.history.archive import Archive
from earsight.history.erasure import TurnEraser
from earsight.history.retention import Retention
from earsight.history.writer import HistoryWriter

__all__ = ["Archive", "HistoryWriter", "Retention", "TurnEraser"]
