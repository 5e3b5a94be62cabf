"""What any part needs to offer a tool: its form, the workspace, and the time of day."""

from earsight.toolkit.tool import Effect, Plan, Tool, Transaction, planner, tool
from earsight.types import ToolError

__all__ = ["Effect", "Plan", "Tool", "ToolError", "Transaction", "planner", "tool"]
