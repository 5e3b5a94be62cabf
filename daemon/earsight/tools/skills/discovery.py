"""Finding the skills that are installed, and what each of them lacks. It all blocks."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

from earsight.config.paths import Paths, bundled
from earsight.config.tools import ToolboxSettings
from earsight.tools.sandbox import Sandbox
from earsight.tools.skills.skill_file import Needs, parse, slug

MAX_DEPTH = 6
MAX_FOLDERS = 20_000
MAX_FILE_BYTES = 256_000
NO_FOLDER = "a readable folder at this path"

_SYSTEMS = {"macos": "darwin", "windows": "win32"}


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    folder: Path
    lacks: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    for_model: bool = True
    file_name: str = "SKILL.md"

    @property
    def mount(self) -> str:
        return f"/skills/{self.name}"


@dataclass(frozen=True)
class SkillReport:
    id: str
    """Its name."""
    description: str
    folder: str
    ready: bool
    lacks: list[str]


def survey_skills(settings: ToolboxSettings, paths: Paths) -> list[SkillReport]:
    """Every skill, in the order of precedence. It needs no daemon."""
    return [
        SkillReport(each.name, each.description, str(each.folder), not each.lacks, [*each.lacks])
        for each in find_skills(settings, paths, Sandbox(settings.shell, paths.workspace))
    ]


def find_skills(settings: ToolboxSettings, paths: Paths, sandbox: Sandbox) -> list[Skill]:
    inspector = _Inspector(settings, paths, sandbox)
    seen: set[str] = set()
    skills = []
    for root in (paths.skills, *settings.skills.folders, bundled("skills")):
        if root in settings.skills.folders and not os.access(root, os.R_OK | os.X_OK):
            skills.append(Skill(slug(root.name), "", root, (NO_FOLDER,)))
        skills += map(inspector.inspect, _skill_files(root, seen))
    return skills


def read_skill(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"an ordinary file of at most {MAX_FILE_BYTES // 1000} kB")
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _skill_files(root: Path, seen: set[str]) -> Iterator[Path]:
    for name, inner, files in islice(os.walk(root, followlinks=True), MAX_FOLDERS):
        if (real := os.path.realpath(name)) in seen:
            inner.clear()
            continue
        seen.add(real)
        folder = Path(name)
        depth = len(folder.parts) - len(root.parts)
        if found := min((each for each in files if each.lower() == "skill.md"), default=None):
            yield folder / found
        if (found and depth) or depth >= MAX_DEPTH:  # one saved at the top must not hide the rest
            inner.clear()
        inner[:] = sorted(each for each in inner if each[0] != "." and each != "node_modules")


def _within(path: Path, folder: Path) -> bool:
    """`is_relative_to`, which is too slow for hundreds of skills."""
    return path.parts[: len(folder.parts)] == folder.parts


class _Inspector:
    def __init__(self, settings: ToolboxSettings, paths: Paths, sandbox: Sandbox) -> None:
        self._real = cache(Path.resolve)  # skills share most of their parents
        self._workspace = paths.workspace.resolve()
        self._private = paths.config.resolve(), paths.token.resolve()
        self._has = cache(sandbox.has)
        self._sandbox_fault = cache(sandbox.fault)
        own = {name: value.get_secret_value() for name, value in settings.skills.env.items()}
        self._environment = {name: value for name, value in (os.environ | own).items() if value}
        self._names: dict[str, Path] = {}

    def inspect(self, path: Path) -> Skill:
        folder = path.parent
        try:
            file = parse(read_skill(path), folder.name)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            return Skill(slug(folder.name), "", folder, (f"a readable SKILL.md ({reason})",))
        lacks = [*self._misplaced(path), *self._unmet(file.needs)]
        if file.name in self._names:
            lacks.append(f"a name of its own (the skill in {self._names[file.name]} comes first)")
        elif not lacks:
            self._names[file.name] = folder
        variables = {n: self._environment[n] for n in file.variables if n in self._environment}
        real = self._real(folder)
        return Skill(
            file.name, file.description, real, tuple(lacks), variables, file.for_model, path.name
        )

    def _misplaced(self, file: Path) -> Iterator[str]:
        if any(_within(self._real(each), self._workspace) for each in (file, *file.parents)):
            yield "a place outside the workspace, where the model could rewrite it"
        if any(_within(each, self._real(file.parent)) for each in self._private):
            yield "a folder of its own, apart from earsight's private files"

    def _unmet(self, needs: Needs) -> Iterator[str]:
        systems = [_SYSTEMS.get(each.lower(), each.lower()) for each in needs.systems]
        if systems and sys.platform not in systems:
            yield f"the system {' or '.join(systems)}"
        for program in needs.programs:
            if not self._has(program):
                elsewhere = shutil.which(program)
                hint = f" (add the folder of {elsewhere} to shell.programs)" if elsewhere else ""
                yield f"the program {program}{hint}"
        if needs.any_program and not any(map(self._has, needs.any_program)):
            yield f"one of the programs {', '.join(needs.any_program)}"
        if (needs.programs or needs.any_program) and (fault := self._sandbox_fault()):
            yield f"a sandbox: {fault}"
        yield from (f"the variable {n}" for n in needs.variables if n not in self._environment)
        yield from (f"OpenClaw itself, for its setting {n}" for n in needs.openclaw_settings)
