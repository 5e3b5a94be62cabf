"""Settings for what the model may do."""

import re
import shlex
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from earsight.config.section import Section

Behavior = Literal["blocking", "non_blocking", "silent"]
Policy = Literal["allow", "ask", "deny"]

_LAUNCHER = re.compile(
    r"(a|ba|c|da|fi|k|tc|z)?sh|busybox|toybox|env|nice|nohup|setsid|stdbuf|sudo|time|timeout|watch"
    r"|xargs|find|flock|[gm]?awk|sed|make|git|npm|npx|uvx?|pipx?|bun|deno|node(js)?"
    r"|(python|pypy|perl|ruby|php|lua)[\d.]*"
)
"""Programs that run whatever their arguments, or the files in the workspace, tell them to."""


def _command_pattern(pattern: str) -> str:
    program, *arguments = shlex.split(pattern) or [""]
    if ".." in program or not re.fullmatch(r"(/(usr|bin|skills)/[\w./+-]+|[\w.+-]+)", program):
        raise ValueError("must start with a program's name, or a path in /usr, /bin or /skills")
    script = arguments[0] if arguments else ""
    runs_a_skill = re.fullmatch(r"/skills/[\w./+-]+", script) and ".." not in script
    if _LAUNCHER.fullmatch(PurePosixPath(program).name) and not runs_a_skill:
        raise ValueError(f"{program} can run anything, so a script in /skills must follow it")
    return pattern


def _web_address(url: SecretStr) -> SecretStr:
    with suppress(ValueError):  # its text would quote a part of the address
        parts = urlsplit(url.get_secret_value())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise ValueError("must be an http:// or https:// address, with a valid host and port")


def _subscription(url: SecretStr) -> SecretStr:
    """`webcal://` is how calendars offer an ICS address."""
    return _web_address(SecretStr(re.sub(r"^webcals?://", "https://", url.get_secret_value())))


def _absolute(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_absolute():
        raise ValueError("must start with / or ~")
    return path


CommandPattern = Annotated[str, AfterValidator(_command_pattern)]
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
Host = Annotated[
    str, StringConstraints(to_lower=True, pattern=r"^((\*\.)?[\w.-]+|\[[\w:.]+\])(:\d{1,5})?$")
]
ServerName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,31}$")]
WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]
SpokenName = Annotated[str, StringConstraints(pattern=r"^\S(.{0,62}\S)?\Z")]
Scalar = str | bool | int | float
ArgumentRule = dict[str, Scalar | list[Scalar]]


class ToolSettings(Section):
    """One `[tools.NAME]` table."""

    policy: Policy | None = None
    """Whether it runs at once, needs approval or is hidden. Unset, it is the tool's own default."""
    allow: tuple[ArgumentRule, ...] = ()
    """Sets of arguments with which it runs without approval, as in `[{ name = "Desk lamp" }]`."""
    behavior: Behavior = "blocking"
    """Whether the model waits for the result, talks on, or says no more in that turn."""


class ShellSettings(Section):
    allow: tuple[CommandPattern, ...] = ()
    """Patterns of commands that run without approval, with no shell."""
    allow_online: tuple[CommandPattern, ...] = ()
    """The same, with the network."""
    programs: tuple[AbsolutePath, ...] = ()
    """More folders of programs for the sandbox."""
    timeout_s: float = Field(default=120, gt=0, le=3600)
    """A command is ended after this long."""
    memory_mb: int = Field(default=512, ge=16, le=65536)
    """For each process of a command."""


class FetchSettings(Section):
    allow: tuple[Host, ...] = ()
    """Hosts that are fetched without approval, such as `*.wikipedia.org`."""
    private_hosts: tuple[Host, ...] = ()
    """Hosts on your own network that may be fetched at all."""


class SkillSettings(Section):
    folders: tuple[AbsolutePath, ...] = ()
    """More folders to find skills in."""
    env: dict[str, SecretStr] = Field(default_factory=dict)
    """Values for the variables that skills declare."""


class McpSettings(Section):
    """One `[mcp.NAME]` table. Whatever may hold a key is a secret."""

    command: str | None = Field(default=None, min_length=1)
    """The program of a server that speaks over stdio."""
    args: tuple[SecretStr, ...] = ()
    """Its arguments."""
    env: dict[str, SecretStr] = Field(default_factory=dict)
    """Its variables."""
    url: WebAddress | None = None
    """The address of a server that speaks HTTP, in place of `command`."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    """Sent with each request to it."""
    policy: Policy | None = None
    """For all its tools that have no policy of their own. Unset, they ask."""
    timeout_s: float = Field(default=60, gt=0, le=3600)
    """How long a call may take."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        local = bool(self.command or self.args or self.env)
        remote = bool(self.url or self.headers)
        if local == remote or not (self.command or self.url):
            raise ValueError("needs either command (with args and env) or url (with headers)")
        return self


class OpenClawSettings(Section):
    url: WebAddress = SecretStr("http://127.0.0.1:18789")
    """The gateway's address."""
    token: SecretStr
    """Its `gateway.auth.token`."""
    agent: str = Field(default="default", pattern=r"^[\w.-]{1,64}$")
    """The agent that takes the requests."""
    timeout_s: float = Field(default=900, gt=0, le=86400)
    """How long a request may take."""


class CalendarSettings(Section):
    """One `[calendars.NAME]` table."""

    caldav: WebAddress | None = None
    """The address of a CalDAV server, or of one calendar on it."""
    ics: Annotated[SecretStr, AfterValidator(_subscription)] | None = None
    """The address of an ICS file, in place of `caldav`. It is only read."""
    user: SecretStr | None = None
    """The account's name."""
    password: SecretStr | None = None
    """Its password."""
    add_to: str | None = None
    """The name of the calendar that takes new events, if the account has several."""
    alarms: bool = True
    """The events' own alarms are announced."""

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if bool(self.caldav) == bool(self.ics):
            raise ValueError("needs either caldav or ics")
        if bool(self.user) != bool(self.password):
            raise ValueError("needs both user and password, or neither")
        return self


class ToolboxSettings(Section):
    """The top-level tables that the tools read."""

    tools: dict[str, ToolSettings] = Field(default_factory=dict)
    shell: ShellSettings = ShellSettings()
    fetch: FetchSettings = FetchSettings()
    skills: SkillSettings = SkillSettings()
    mcp: dict[ServerName, McpSettings] = Field(default_factory=dict)
    openclaw: OpenClawSettings | None = None
    contacts: dict[SpokenName, SecretStr] = Field(default_factory=dict, max_length=200)
    """Those who can be sent a message: an Apprise address for each name."""
    calendars: dict[SpokenName, CalendarSettings] = Field(default_factory=dict, max_length=20)

    def policy_of(self, tool: str) -> Policy | None:
        return self.tools[tool].policy if tool in self.tools else None

    def denies(self, tool: str) -> bool:
        return self.policy_of(tool) == "deny"
