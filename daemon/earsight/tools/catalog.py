"""Which tools there are, what the user lets each of them do, and finding one by words."""

import difflib
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic_core import from_json, to_json

from earsight.config.tools import ArgumentRule, Policy, ToolboxSettings
from earsight.events import Bus
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.text import well_formed
from earsight.toolkit.folder import Folder
from earsight.toolkit.tool import Effect, PlannedCall, Tool
from earsight.types import Announcer, Approver, Call, Declaration, ToolError
from earsight.vision.tool_camera import ToolCamera, unless_denied

MAX_ARGUMENT_BYTES = 1_000_000

_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
_STEM = 5
"""Letters compared, so that "translating" finds "translate"."""


@dataclass(frozen=True)
class ToolContext:
    """What an entry point of `earsight.tools` is called with, if it is a function."""

    settings: ToolboxSettings
    workspace: Folder
    camera: ToolCamera
    announcer: Announcer
    approver: Approver
    bus: Bus
    problems: Problems

    def camera_if_allowed(self) -> ToolCamera | None:
        return unless_denied(self.camera, self.settings)


class ToolSource(Protocol):
    """Tools that come and go."""

    def tools(self) -> Sequence[Tool]:
        """All that can be called."""

    def declared(self) -> Sequence[Tool]:
        """Those that the prompt has room for."""


class Catalog:
    def __init__(self, settings: ToolboxSettings) -> None:
        self._settings = settings
        self._tools: dict[str, Tool] = {}
        self.sources: list[ToolSource] = []
        self.briefings: list[Callable[[], str]] = []
        self.situations: list[Callable[[], str]] = []
        """Briefings that serve even a model with no tools."""

    def add(self, *tools: Tool) -> None:
        """All of them, or none. One that Live refuses would cost every connection."""
        added = dict(self._tools)
        for each in tools:
            if not isinstance(each, Tool):
                raise TypeError("it is not an earsight.toolkit.Tool")
            if not _TOOL_NAME.fullmatch(each.declaration.name):
                raise ValueError(f"{each.name!r} is not a name that Gemini takes for a tool")
            if each.name in added:
                raise ValueError(f"there is already a tool called {each.name}")
            added[each.name] = each
        self._tools = added

    def names(self) -> list[str]:
        """Of the tools that are always there."""
        return list(self._tools)

    def named(self, name: str) -> Tool:
        """One of `names`."""
        return self._tools[name]

    def declarations(self) -> list[Declaration]:
        from_sources = (each for source in self.sources for each in source.declared())
        tools = dict(self._tools)
        for each in from_sources:
            tools.setdefault(each.name, each)  # Live refuses a name that is declared twice
        return [each.declaration for each in tools.values() if not self.denies(each)]

    def briefing(self, *, with_tools: bool = True) -> str:
        parts = [*(self.briefings if with_tools else ()), *self.situations]
        return well_formed("\n".join(filter(None, (part() for part in parts))))

    def denies(self, tool: Tool) -> bool:
        return self._policy(tool) == "deny"

    def understand(self, call: Call) -> PlannedCall:
        """Raises `ToolError` for an unknown or denied tool, and for wrong arguments."""
        found = next((each for each in self._all() if each.name == call.name), None)
        if found is None:
            names = [each.name for each in self.declarations()]
            close = difflib.get_close_matches(call.name[:128], names, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise ToolError(f"There is no tool {call.name[:128]!r}.{hint}", retry=bool(close))
        self._refuse_if_denied(found)
        _check_json(call.arguments)
        planned = found.intend(dict(call.arguments))
        self._refuse_if_denied(planned.tool)  # one tool may stand in for another
        return planned

    def standing_approval(self, planned: PlannedCall) -> str | None:
        """What lets this run without asking, in a word for the journal."""
        plan = planned.plan
        if plan.must_ask or (plan.uses_camera and self._settings.policy_of("look") == "ask"):
            return None
        own = self._settings.tools.get(planned.tool.name)
        if plan.permitted or (own and any(_covers(rule, planned.arguments) for rule in own.allow)):
            return "standing permission"
        default = "ask" if plan.effect is Effect.OUTSIDE else "allow"
        return "policy" if (self._policy(planned.tool) or default) == "allow" else None

    def _all(self) -> Iterator[Tool]:
        yield from self._tools.values()
        for source in self.sources:
            yield from source.tools()

    def _policy(self, tool: Tool) -> Policy | None:
        return self._settings.policy_of(tool.name) or tool.policy

    def _refuse_if_denied(self, tool: Tool) -> None:
        if self.denies(tool):
            raise ToolError(msg("The user's settings forbid {name}.", name=tool.name))


def best_matches(query: str, descriptions: Mapping[str, str], limit: int) -> list[str]:
    """Names, best first. A rare word counts for more, and a word of the name counts double."""
    scores = dict.fromkeys(descriptions, 0.0)
    stems = {name: (_stems(name), _stems(text)) for name, text in descriptions.items()}
    for stem in _stems(query[:500]):
        hits = {name: 2 * (stem in a) + (stem in b) for name, (a, b) in stems.items()}
        rarity = math.log(1 + len(hits) / (sum(map(bool, hits.values())) or 1))
        for name, weight in hits.items():
            scores[name] += weight * rarity
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:limit]


def _covers(rule: ArgumentRule, arguments: Mapping[str, Any]) -> bool:
    """An argument that the rule does not name could widen the call, and so could a missing one."""

    def values(value: Any) -> list[Any]:
        listed = value if isinstance(value, list) else [value]
        return [v.casefold() if isinstance(v, str) else (v, isinstance(v, bool)) for v in listed]

    def fits(name: str) -> bool:
        given = values(arguments.get(name, []))
        return bool(given) and all(each in values(rule[name]) for each in given)

    return arguments.keys() <= rule.keys() and all(rule[n] == "*" or fits(n) for n in rule)


def _check_json(arguments: Mapping[str, Any]) -> None:
    """With pydantic's codec, since the standard one holds the loop four times as long."""
    try:
        encoded = to_json(dict(arguments))
        if len(encoded) > MAX_ARGUMENT_BYTES:
            raise ToolError(f"The arguments exceed {MAX_ARGUMENT_BYTES:,} bytes.", retry=True)
        from_json(encoded, allow_inf_nan=False)
    except ValueError:
        raise ToolError("The arguments are not valid JSON.", retry=True) from None


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in re.findall(r"[^\W_]+", text.casefold())}
