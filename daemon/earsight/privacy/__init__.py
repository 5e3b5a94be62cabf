"""Stopping capture, and taking back what was captured."""

from earsight.privacy.curtain import Curtain
from earsight.privacy.erasure import Eraser
from earsight.privacy.tools import privacy_tools

__all__ = ["Curtain", "Eraser", "privacy_tools"]
