"""Finds drivers, tools and modes by their entry points. earsight's own are registered there too."""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any, Generic, TypeVar

from earsight.i18n import msg
from earsight.problems import Problems, StartupError, log_without_message

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass
class Plugins(Generic[T]):
    """The entry points of one group, by name."""

    group: str
    loaded: dict[str, T] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    """Why each did not load, as a sentence."""

    def report(self, problems: Problems) -> None:
        for name, reason in self.failed.items():
            fix = "Upgrade or uninstall that package, and restart earsight."
            problems.report(f"plugin.{self.group}.{name}", reason, fix)


def load(group: str, accept: Callable[[Any], T]) -> Plugins[T]:
    """Import each entry point of `earsight.GROUP`, and keep what `accept` makes of its object.

    `accept` raises to refuse one. A plugin that fails is left out, and the others load. Ours come
    first, so that a plugin cannot take one of their names.
    """
    found = Plugins[T](group)
    entries = _entry_points(f"earsight.{group}")
    if not any(package == "earsight" for package, _ in entries):
        raise StartupError(f"earsight's own {group} are not registered. Run scripts/setup.")
    for package, entry in entries:
        try:
            if entry.name in found.loaded:
                raise ValueError("its name is taken")
            found.loaded[entry.name] = accept(entry.load())
        except (Exception, SystemExit) as error:
            if package == "earsight":
                raise
            log_without_message(log, f"Loading the plugin {entry.name}", error)
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(".")
            found.failed[entry.name] = msg(
                "The plugin {name} of the package {package} did not load ({cause}).",
                name=entry.name,
                package=package,
                cause=cause,
            )
    return found


def _entry_points(group: str) -> list[tuple[str, metadata.EntryPoint]]:
    """Each with its package's name, ours first."""
    return [(package, each) for package, each in _installed(*sys.path) if each.group == group]


@cache
def _installed(*path: str) -> list[tuple[str, metadata.EntryPoint]]:
    """Every group at once, since finding any reads a file of every package."""
    found: dict[str, list[metadata.EntryPoint]] = {}
    for package in metadata.distributions(path=list(path)):
        if ours := [each for each in package.entry_points if each.group.startswith("earsight.")]:
            found.setdefault(package.name, ours)  # as with imports, the first on the path wins
    names = sorted(found, key=lambda name: (name != "earsight", name))
    return [(name, each) for name in names for each in found[name]]
