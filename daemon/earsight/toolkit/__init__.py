"""The public API for writing a tool: see docs/how-to/write-a-plugin.md."""

from earsight.toolkit.tool import Effect, Plan, Tool, Transaction, planner, tool
from earsight.types import ToolError

__all__ = ["Effect", "Plan", "Tool", "ToolError", "Transaction", "planner", "tool"]
