"""Stopping capture, and taking back what was captured."""

from earsight.privacy.erasure import Eraser
from earsight.privacy.mode import PrivateMode
from earsight.privacy.tools import privacy_tools

__all__ = ["Eraser", "PrivateMode", "privacy_tools"]
