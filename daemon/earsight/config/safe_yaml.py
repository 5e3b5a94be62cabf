"""Loads all of our YAML, in time and memory that are proportional to the text.

It makes only strings, lists and mappings, so a word such as `no` or `1.10` stays as it is.
"""

from dataclasses import dataclass
from typing import Any

import yaml

MAX_DEPTH = 50
MAX_GROWTH = 10
"""How many times longer its aliases may make a text, or one of 1 kB if it is shorter."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class TooManyAliases(ValueError):
    pass


@dataclass
class _Node:
    """Its measures are those with every alias written out."""

    anchor: str | None = None
    size: int = 1
    depth: int = 0


def load(text: str | bytes) -> Any:
    """Raises `yaml.YAMLError` or `TooManyAliases`."""
    _check_expansion(text, MAX_GROWTH * max(len(text), 1000))
    return yaml.load(text, _LOADER)


def _check_expansion(text: str | bytes, max_size: int) -> None:
    """Reads only the parser's events, since building the nodes recurses on the C stack."""
    anchors: dict[str | None, _Node] = {}
    parents = [_Node()]
    for event in yaml.parse(text, _LOADER):
        match event:
            case yaml.CollectionStartEvent():
                parents.append(_Node(event.anchor))
                _check_depth(len(parents))
                continue
            case yaml.CollectionEndEvent():
                node = parents.pop()
            case yaml.ScalarEvent():
                node = _Node(event.anchor, 1 + len(event.value))
            case yaml.AliasEvent():
                node = anchors.get(event.anchor, _Node())  # the loader refuses an unknown one
            case _:
                continue
        anchors[node.anchor] = node
        parent = parents[-1]
        parent.size += node.size
        parent.depth = max(parent.depth, node.depth + 1)
        _check_depth(parent.depth)
        if parent.size > max_size:
            raise TooManyAliases(f"YAML aliases make it over {MAX_GROWTH} times as long")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise yaml.YAMLError(f"it is nested over {MAX_DEPTH} levels deep")
