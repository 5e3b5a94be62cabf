"""The receipt of all that left the device, and the bill for it."""

from earsight.usage.accounts import open_accounts
from earsight.usage.tools import usage_tools

__all__ = ["open_accounts", "usage_tools"]
