"""Settings for all that goes to the Interactions API."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr, StringConstraints

from earsight.config.section import Section
from earsight.config.tools import ServerName, WebAddress

Kind = Literal["think", "research", "agent", "image", "music"]

ModelId = Annotated[str, StringConstraints(pattern=r"^[\w./-]{1,200}\Z")]
Domain = Annotated[str, StringConstraints(to_lower=True, pattern=r"^(\*|(\*\.)?[\w.-]+)\Z")]


class ModelSettings(Section):
    """The model or agent for each kind of task, for the fallback, and for careful reading."""

    think: ModelId = "gemini-3.8-flash"
    research: ModelId = "deep-research-preview-04-2026"
    agent: ModelId = "antigravity-preview-09-2026"
    image: ModelId = "gemini-nano-banana-2.1"
    music: ModelId = "lyria-3.5"
    answer: ModelId = "gemini-3.5-flash-lite"
    read: ModelId = "gemini-3.8-flash"


class RemoteServerSettings(Section):
    """One `[tasks.mcp.NAME]` table. Google is its client, and so is given its headers."""

    url: WebAddress
    headers: dict[str, SecretStr] = Field(default_factory=dict)


class TaskSettings(Section):
    models: ModelSettings = ModelSettings()
    at_once: int = Field(default=3, ge=1, le=16)
    keep_hours: float = Field(default=24, ge=0, le=55 * 24)
    agent_hosts: tuple[Domain, ...] = ()
    agent_tokens: int = Field(default=1_000_000, ge=1000, le=100_000_000)
    mcp: dict[ServerName, RemoteServerSettings] = Field(default_factory=dict)
