"""`run_command`: what a command would be given, and whether the user has allowed it already."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated

from pydantic import Field

from earsight.config.tools import ShellSettings
from earsight.events import Bus, Sent
from earsight.i18n import listed, msg, reworded
from earsight.problems import Problems
from earsight.toolkit.tool import Effect, Plan, Tool, clip, planner, spoken_name
from earsight.tools.sandbox import Sandbox, SandboxCommand
from earsight.tools.skills.library import Library
from earsight.types import Action, ToolError

AT_ONCE = 2

Line = Annotated[str, Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$")]

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\.)*\"""")
_NEEDS_A_SHELL = re.compile(r"[|&;<>()$`\n]")
_ADDRESS = re.compile(r"""(?:(?<=://)|(?<=[\s'"])(?=[\w-][\w.-]*\.[a-z]{2,}/))[^\s/?#'"]+""")
"""What follows a scheme, or looks like a host's name and is followed by a path."""


class Shell:
    def __init__(
        self,
        settings: ShellSettings,
        sandbox: Sandbox,
        skills: Library,
        problems: Problems,
        bus: Bus,
    ) -> None:
        self._bus = bus
        self._settings = settings
        self._sandbox = sandbox
        self._skills = skills
        self._problems = problems
        self._turns = asyncio.Semaphore(AT_ONCE)

    def tools(self) -> list[Tool]:
        return [planner(self.run_command)]

    def run_command(self, command: Line, network: bool = False, skill: str = "") -> Plan:
        """Run a shell command in the workspace."""
        skills = self._skills.used_by(command, skill)
        variables = {name: value for each in skills for name, value in each.variables.items()}
        patterns = self._settings.allow_online + (() if network else self._settings.allow)
        argv = None if variables else permitted_argv(command, patterns)
        mounts = {each.mount: each.folder for each in skills}
        to_run = SandboxCommand(argv or ["bash", "-c", "--", command], network, mounts, variables)
        grants = [msg("the network")] * network + [
            msg("your {name}", name=spoken_name(name)) for name in variables
        ]
        verb = (
            msg(
                "run a command with {grants}", grants=reworded(" and ".join(grants), listed(grants))
            )
            if grants
            else msg("run a command")
        )
        return Plan(
            Effect.OUTSIDE,
            partial(self._run, to_run, _receipt(command, [each.name for each in skills])),
            Action(verb, command),
            prepare=self._require_sandbox,
            permitted=argv is not None,
            must_ask=argv is None and bool(grants),
        )

    async def _require_sandbox(self) -> None:
        if fault := await asyncio.to_thread(self._sandbox.fault):
            message = msg("Commands cannot run, because {fault}.", fault=fault)
            fix = "Install bubblewrap 0.8 or later, and allow unprivileged user namespaces."
            self._problems.report("sandbox", message, fix)
            raise ToolError(message)
        self._problems.clear("sandbox")

    async def _run(self, command: SandboxCommand, receipt: Sent) -> str:
        async with self._turns:
            if command.network:
                self._bus.publish(receipt)
            finished = await self._sandbox.run(command)
        printed = finished.printed
        for name, value in command.variables.items():
            if len(value) >= 8:  # a short value is no key, and may be any word
                printed = printed.replace(value, f"[{name}]")
        printed = clip(printed) or "[no output]"
        if finished.limit:
            raise ToolError(
                msg(
                    "It was stopped at its limit of {limit}.\n{printed}",
                    limit=finished.limit,
                    printed=printed,
                )
            )
        if finished.status:
            raise ToolError(
                msg(
                    "It ended with status {status}.\n{printed}",
                    status=finished.status,
                    printed=printed,
                )
            )
        return printed


def permitted_argv(command: str, patterns: Sequence[str]) -> list[str] | None:
    """The command's words, if they match a pattern and mean the same with no shell."""
    if not patterns or _NEEDS_A_SHELL.search(_QUOTED.sub("", command.strip())):
        return None
    try:
        argv = shlex.split(command)
    except ValueError:
        return None
    return argv if any(_matches(argv, shlex.split(each)) for each in patterns) else None


def _receipt(command: str, skills: Sequence[str]) -> Sent:
    """The sandbox shares the device's network, so all that is known is what the command says."""
    hosts = (each.rpartition("@")[2].partition(":")[0] for each in _ADDRESS.findall(command))
    named = ", ".join(dict.fromkeys(h.lower() for h in hosts if re.fullmatch(r"[\w.-]+", h)))
    to = f"unknown; the command names {clip(named, 200)}" if named else "unknown"
    whose = f" of the skill {', '.join(skills)}" if skills else ""
    return Sent(to, f"a command{whose}, bytes not counted", 0)


def _matches(argv: list[str], pattern: list[str]) -> bool:
    if pattern[-1] == "...":
        pattern = pattern[:-1] + ["*"] * (len(argv) - len(pattern) + 1)
    return len(argv) == len(pattern) and all(
        # An option can change what a program does, so only a pattern that is one matches one.
        fnmatchcase(word, glob) and word.startswith("-") == glob.startswith("-")
        for word, glob in zip(argv, pattern, strict=True)
    )
