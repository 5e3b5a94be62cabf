"""Settings for all that goes to the Interactions API."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr, StringConstraints

from earsight.config.section import Section
from earsight.config.tools import ServerName, WebAddress

TaskKind = Literal["think", "research", "agent", "image", "music"]

ModelId = Annotated[str, StringConstraints(pattern=r"^[\w./-]{1,200}\Z")]
Domain = Annotated[str, StringConstraints(to_lower=True, pattern=r"^(\*|(\*\.)?[\w.-]+)\Z")]

Purpose = TaskKind | Literal["answer", "read", "watch", "summary"]
"""It chooses the model. Only a task is stored at Google."""


class ModelSettings(Section):
    """The model or agent for each kind of task, the fallback, reading, watching and notes."""

    think: ModelId = "gemini-3.8-flash"
    """For `think` tasks."""
    research: ModelId = "deep-research-preview-04-2026"
    """For `research` tasks."""
    agent: ModelId = "antigravity-preview-09-2026"
    """For `agent` tasks."""
    image: ModelId = "gemini-nano-banana-2.1"
    """For `image` tasks."""
    music: ModelId = "lyria-3.5"
    """For `music` tasks."""
    answer: ModelId = "gemini-3.5-flash-lite"
    """Answers when Live cannot."""
    read: ModelId = "gemini-3.8-flash"
    """Transcribes small print."""
    watch: ModelId = "gemini-3.5-flash-lite"
    """Looks at the frames of the `watch` mode."""
    summary: ModelId = "gemini-3.8-flash"
    """Summarises notes."""


class RemoteServerSettings(Section):
    """One `[tasks.mcp.NAME]` table. Google is its client, and so is given its headers."""

    url: WebAddress
    """The server's public address."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    """Sent with each request to it."""


class TaskSettings(Section):
    models: ModelSettings = ModelSettings()
    at_once: int = Field(default=3, ge=1, le=16)
    """How many tasks run at a time. The rest wait."""
    keep_hours: float = Field(default=24, ge=0, le=55 * 24)
    """This long after a task ends, its interactions and environment are deleted at Google."""
    agent_hosts: tuple[Domain, ...] = ()
    """The domains that an agent may reach."""
    agent_tokens: int = Field(default=1_000_000, ge=1000, le=100_000_000)
    """A soft cap on the tokens of one agent task."""
    mcp: dict[ServerName, RemoteServerSettings] = Field(default_factory=dict)
