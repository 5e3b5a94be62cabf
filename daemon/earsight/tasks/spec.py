"""What a background task is asked to do, whether by the model, the endpoint or a schedule."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from earsight.config.tasks import TaskKind

Id = Annotated[int, Field(ge=1, lt=2**53)]
AGENT_NAME = r"^[A-Za-z][A-Za-z0-9-]{0,62}$"
AgentName = Annotated[str, StringConstraints(to_lower=True, pattern=AGENT_NAME)]

_TAKEN_BY = {
    "video": ("think", "research"),
    "servers": ("think", "research"),
    "answer_schema": ("think",),
    "skills": ("agent",),
    "agent": ("agent",),
}


class TaskSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)

    request: str = Field(min_length=1, max_length=100_000)
    kind: TaskKind = "think"
    after: Id | None = Field(default=None, description="The task that this one follows up")
    web: bool = Field(default=False, description="A think task may open any address")
    video: str | None = Field(default=None, pattern=r"^https://\S+$", max_length=2000)
    servers: list[str] = Field(default=[], max_length=16, description="Names under [tasks.mcp]")
    answer_schema: dict[str, Any] | None = None
    skills: list[str] = Field(default=[], max_length=16)
    agent: AgentName | None = Field(default=None, description="The name of a saved agent")

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for option, kinds in _TAKEN_BY.items():
            if getattr(self, option) and self.kind not in kinds:
                raise ValueError(f"{option} is only for the kind {' or '.join(kinds)}")
        if self.skills and (self.agent or self.after):
            raise ValueError("skills can be mounted only for a new agent")
        return self
