"""The skills as the model sees them: a few lines in the prompt, and `use_skill` for the rest."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

from pydantic import Field

from earsight.toolkit.folder import Folder
from earsight.toolkit.tool import MAX_OUTPUT, Effect, Tool, tool
from earsight.tools.catalog import best_matches
from earsight.tools.skills.discovery import Skill, read_skill
from earsight.tools.skills.skill_file import parse, slug
from earsight.types import ToolError

MAX_BRIEFING = 560
"""Characters, however many skills there are."""

_MOUNTED = re.compile(r"(?<![\w.])/skills/([\w-]+)")


class Library:
    def __init__(self) -> None:
        self._ready: dict[str, Skill] = {}
        self._unready: dict[str, Skill] = {}
        self.loaded = asyncio.Event()

    def load(self, skills: Sequence[Skill]) -> None:
        offered = [each for each in skills if each.for_model]
        self._ready = {each.name: each for each in offered if not each.lacks}
        self._unready = {each.name: each for each in offered if each.lacks}
        self.loaded.set()

    def tools(self) -> list[Tool]:
        return [tool(self.use_skill, Effect.NONE)]

    def briefing(self) -> str:
        """With descriptions while they fit, then names alone, then as many names as fit."""
        if not self._ready:
            return ""
        opening = "Call use_skill first for: "
        room = MAX_BRIEFING - len(opening)
        for width in (200, 100, 60) if len(self._ready) < 20 else ():
            lines = (f"{name} ({_gist(each, width)})" for name, each in self._ready.items())
            if len(text := "; ".join(lines)) <= room:
                return opening + text
        more = f" and more. Search all {len(self._ready)} by giving it keywords."
        return opening + shorten(
            ", ".join(self._ready), room, placeholder=more, break_on_hyphens=False
        )

    def used_by(self, command: str, named: str) -> list[Skill]:
        """The skill that was named, and those whose folders the command mentions."""
        if named and slug(named) not in self._ready:
            raise self._absent(slug(named))
        names = dict.fromkeys([slug(named), *_MOUNTED.findall(command)])
        return [self._ready[name] for name in names if name in self._ready]

    def folder_of(self, name: str) -> Path:
        if slug(name) not in self._ready:
            raise self._absent(slug(name))
        return self._ready[slug(name)].folder

    def folder_of_page(self, path: str) -> Folder | None:
        """A skill's own Markdown pages need no approval. Its other files may hold keys."""
        mention = _MOUNTED.match(path)
        skill = self._ready.get(mention[1]) if mention and path.lower().endswith(".md") else None
        return Folder(skill.folder, skill.mount) if skill else None

    async def use_skill(self, name: Annotated[str, Field(max_length=500)]) -> Any:
        """Get a skill's instructions, or search by keywords."""
        await self.loaded.wait()
        if skill := self._ready.get(slug(name)):
            return await asyncio.to_thread(_instructions, skill)
        descriptions = {each.name: each.description for each in self._ready.values()}
        found = await asyncio.to_thread(best_matches, name, descriptions, 8)
        if slug(name) in self._unready or not found:
            raise self._absent(slug(name))
        return {"call_again_with_one_of": {each: _gist(self._ready[each], 300) for each in found}}

    def _absent(self, name: str) -> ToolError:
        if skill := self._unready.get(name):
            return ToolError(f"The skill {name} lacks {'; '.join(skill.lacks)}.")
        return ToolError(f"No skill matches {name}.", retry=True)


def _gist(skill: Skill, width: int) -> str:
    return shorten(skill.description, width, placeholder="...").removesuffix(".")


def _instructions(skill: Skill) -> str:
    try:
        body = parse(read_skill(skill.folder / skill.file_name), skill.name).body
    except (OSError, ValueError):
        raise ToolError(f"The skill {skill.name} can no longer be read.") from None
    body = body.replace("{baseDir}", skill.mount) or skill.description
    if len(body) > MAX_OUTPUT:
        rest = f"[more: read_file {skill.mount}/{skill.file_name} at offset {MAX_OUTPUT - 2000}]"
        body = f"{body[:MAX_OUTPUT]}\n{rest}"
    return (
        f"{body}\n\n[This skill's files are in {skill.mount}. Run any command of it with "
        f'run_command, skill="{skill.name}", and network=true if it needs the internet.]'
    )
