"""What any part needs to offer a tool: its form, the workspace, and the time of day."""

from earsight.toolkit.tool import Effect, Plan, Tool, Transaction, planner, tool

__all__ = ["Effect", "Plan", "Tool", "Transaction", "planner", "tool"]
