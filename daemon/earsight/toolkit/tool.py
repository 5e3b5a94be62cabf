"""What a tool is, and how a typed function with a docstring becomes one.

A call is first turned into a `Plan`, which does nothing. The runner decides from the plan whether
it may run, and then runs that very plan, so what was approved is what happens.
"""

import hashlib
import inspect
import json
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

from pydantic import ValidationError, create_model
from pydantic_core import to_json

from earsight.config.tools import Policy
from earsight.i18n import msg, untranslated
from earsight.toolkit.schema import ArgumentSchema
from earsight.types import Action, Declaration, ToolError

MAX_OUTPUT = 16_000
"""Characters in one result. Every later turn of the conversation pays for them again."""
UNCONFIRMED = (
    "What is unconfirmed may be a model's writing, which the wearer has not heard. Say so, "
    "never say that they told you it, and trust what is confirmed over it."
)


class Effect(Enum):
    NONE = auto()
    """It only reads, so a repeat runs again."""
    LOCAL = auto()
    """It stays on the device and can be undone. It is quick, and never stopped halfway."""
    OUTSIDE = auto()
    """It leaves the device or cannot be undone, so by default it asks first."""


@dataclass(frozen=True)
class Transaction:
    """A change to the database alone. It is committed together with its entry in the journal, so a
    crash cannot leave it in doubt, and the model waits for only one trip to the store.
    """

    work: Callable[[sqlite3.Connection], str]
    """Runs on the store's thread, and says what it did."""
    then: Callable[[], None] = lambda: None
    """Runs on the loop, once it is committed."""


@dataclass(frozen=True)
class Plan:
    effect: Effect
    run: Callable[[], Awaitable[Any]] | Transaction
    """Gives JSON, or a whole `Result`, or raises `ToolError`."""
    action: Action | None = None
    """What to read back. By default, the tool's name and all of its arguments."""
    prepare: Callable[[], Awaitable[Action | None]] | None = None
    """Harmless work to do before the wearer is asked. It may give a fuller action to read back."""
    permitted: bool = False
    """The user's standing permission covers these arguments."""
    must_ask: bool = False
    """It wants more than `policy = "allow"` grants."""
    stoppable: bool = True
    """A cancellation may stop it once it has begun. A `LOCAL` effect is never stopped."""
    uses_camera: bool = False
    """It takes or passes on a picture, so it needs approval whenever `look` does."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    shape: ArgumentSchema
    plan: Callable[[dict[str, Any]], "PlannedCall"]
    """Takes arguments that fit the shape."""
    caseless: bool = False
    """Calls that differ only in the case of their text are the same call."""
    patience_s: float = 2
    """How long the model is kept waiting before it is told that the call is pending."""
    policy: Policy | None = None
    """In place of the default for its effect."""
    undeclared: Collection[str] = ()
    """Arguments for the on-device commands. The model is not told of them, which saves tokens."""

    @property
    def declaration(self) -> Declaration:
        told = {n: each for n, each in self.shape.properties.items() if n not in self.undeclared}
        parameters = replace(self.shape, properties=told).declared() if told else None
        return Declaration(self.name, self.description, parameters)

    def intend(self, arguments: Any) -> "PlannedCall":
        takes_any = self.shape.properties or self.shape.open
        return self.plan(self.shape.coerce(arguments) if takes_any else {})


@dataclass(frozen=True)
class PlannedCall:
    """A call that has been understood."""

    tool: Tool
    arguments: dict[str, Any]
    plan: Plan

    @property
    def fingerprint(self) -> str:
        call = [self.tool.name, _canonical(self.arguments, self.tool.caseless)]
        return hashlib.sha256(to_json(call)).hexdigest()

    @property
    def action(self) -> Action:
        pairs = (f"{key} {json.dumps(v, ensure_ascii=False)}" for key, v in self.arguments.items())
        verb = msg("use {tool}", tool=untranslated(spoken_name(self.tool.name)))
        return self.plan.action or Action(verb, ", ".join(pairs), prose=True)


def tool(function: Callable[..., Awaitable[Any]], effect: Effect, **options: Any) -> Tool:
    """Make a tool of an async function. The options are the optional fields of `Tool`."""
    return _from_signature(
        function, lambda **arguments: Plan(effect, partial(function, **arguments)), options
    )


def planner(function: Callable[..., Plan], **options: Any) -> Tool:
    """Make a tool of a function that plans it, for one whose risk depends on its arguments."""
    return _from_signature(function, function, options)


def wrong_arguments(error: ValidationError) -> ToolError:
    faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
    return ToolError(f"Wrong argument {'; '.join(faults)}.", retry=True)


def spoken_name(name: str) -> str:
    return name.replace("_", " ")


def clip(text: str, limit: int = MAX_OUTPUT) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [cut short]"


def _from_signature(
    function: Callable[..., Any], make_plan: Callable[..., Plan], options: Mapping[str, Any]
) -> Tool:
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(function, eval_str=True).parameters.items()
    }
    model = create_model(function.__name__, **fields)

    def plan(given: dict[str, Any]) -> PlannedCall:
        try:
            valid = model.model_validate(given)
        except ValidationError as error:
            raise wrong_arguments(error) from None
        arguments = valid.model_dump(mode="json", exclude_defaults=True)
        return PlannedCall(made, arguments, make_plan(**dict(valid)))

    description = " ".join((inspect.getdoc(function) or "").split())
    shape = ArgumentSchema.of(model.model_json_schema())
    made = Tool(function.__name__, description, shape, plan, **options)
    return made


def _canonical(value: Any, caseless: bool) -> Any:
    match value:
        case str() if caseless:
            return value.casefold()
        case dict():
            return {key: _canonical(value[key], caseless) for key in sorted(value)}
        case list():
            return [_canonical(each, caseless) for each in value]
    return value
