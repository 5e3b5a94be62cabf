"""Settings for what the model may do."""

from typing import Literal

from earsight.config.section import Section

Behavior = Literal["blocking", "non_blocking", "silent"]


class ToolSettings(Section):
    """One `[tools.NAME]` table."""

    policy: Literal["allow", "ask", "deny"] | None = None
    behavior: Behavior = "blocking"


class ToolboxSettings(Section):
    """The top-level tables that the tools read."""

    tools: dict[str, ToolSettings] = {}  # noqa: RUF012 (pydantic copies a default)
