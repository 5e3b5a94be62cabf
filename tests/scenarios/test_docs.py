"""What the pages show and name exists, and their examples work."""

import asyncio
import json
import re
import shlex
import subprocess
import tomllib

import pytest
import soundfile

from earsight import cli
from earsight.config.load import checked
from earsight.config.settings import Settings
from tests.fakes.interactions import answers, makes
from tests.fakes.live import says
from tests.support import media, settings_page
from tests.support.docs import PAGES, ROOT, anchors, blocks, links, shell_lines, spans, type_in
from tests.support.installed import daemon

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

EARSIGHT = re.compile(r"(?:\w+=\S+ )*(?:earsight|\S*scripts/run) ([a-z].*)")
CLIENT = re.compile(r"TOKEN=|curl |earsight (?!run|demo|doctor|pair|service|models)")
"""The other lines need hardware, sudo or a network, and are only parsed."""


def test_the_settings_page_is_current():
    fix = "the page is stale; run: .venv/bin/python -m tests.support.settings_page"
    assert settings_page.PAGE.read_text() == settings_page.page(), fix


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {readme} <= {ROOT / link.partition("#")[0] for link in links(readme)}


def test_every_dependency_has_its_licence_noted():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    names = {
        re.match(r"[\w-]+", n)[0] for needs in (project["dependencies"], *extras) for n in needs
    }
    assert names <= set(spans(ROOT / "docs/reference/licences.md"))


@each_page
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


@each_page
def test_blocks_load(page):
    loaders = {
        "toml": lambda text: checked(tomllib.loads(text)),
        "json": json.loads,
        "python": lambda text: compile(text, page, "exec"),
        "sh": lambda text: subprocess.run(["sh", "-n"], input=text, text=True, check=True),
    }
    for language, load in loaders.items():
        for text in blocks(page, language):
            load(text)


@each_page
def test_commands_parse(page, capsys):
    for line in (*shell_lines(page), *spans(page)):
        if command := EARSIGHT.fullmatch(line):
            try:
                cli.parse(shlex.split(command[1].partition(" > ")[0], comments=True))
            except SystemExit:  # running text may name a command without its arguments
                assert line in spans(page) and "required" in capsys.readouterr().err, line


@each_page
def test_settings_that_are_named_exist(page):
    tables = dict(Settings.all_tables())
    keys = [*tables, *((*path, name) for path in tables for name in tables[path].model_fields)]
    known = "|".join(r"\.".join(key).replace("NAME", r"\w+") for key in keys)
    for span in spans(page):
        key = re.match(r"(\w+)(\.\w+)+(?= ?=|$)", span)
        if key and key[1] in Settings.model_fields and key[2] not in (".json", ".md", ".py"):
            assert re.fullmatch(known, key[0]), span


def furnish(folder, home):
    """The reader's home folder, with what the pages have them save or hand over."""
    (folder / ".local/share").mkdir(parents=True)
    (folder / ".local/share/earsight").symlink_to(home)
    (home / "commands").mkdir(parents=True)
    for number, text in enumerate(blocks(ROOT / "docs/how-to/add-commands.md", "yaml")):
        (home / f"commands/{number}.yaml").write_text(text)
    examples = "".join(line for page in PAGES for line in shell_lines(page))
    for name in re.findall(r"\w+\.jpg", examples):
        (folder / name).write_bytes(media.picture("TEA"))
    soundfile.write(folder / "question.wav", media.speech("Hello?"), media.RATE)
    subprocess.run(["ffmpeg", "-i", "question.wav", "question.m4a"], cwd=folder, check=True)


async def test_examples_run(gemini, home, tmp_path):
    furnish(tmp_path, home)
    gemini.otherwise = says("Tea.", 0.1)
    gemini.interactions.script.extend(answers("Done.", seconds=0) for _ in range(2))
    gemini.interactions.script.append(makes("image/jpeg", media.picture("POSTER"), seconds=0))
    devices = "--mic", "none", "--speaker", "none", "--camera", "phone"
    on_loopback = "--set", "control.phone_host=127.0.0.1", "--set", "control.phone_port=0"
    lines = [line for page in PAGES for line in shell_lines(page) if CLIENT.match(line)]
    async with daemon(home, *devices, *on_loopback) as client:
        for _ in range(2):  # for the example that revokes one
            _, invitation = await client.request("POST", "/v1/pairings", json={"remote": False})
            code = invitation["links"][0].partition("#pair=")[2]
            await client.request("POST", "/pair", json={"code": code})
        for line in dict.fromkeys(lines):
            await asyncio.to_thread(type_in, line, tmp_path, (home / "address").read_text())
        assert "commands" not in await client.problems()
        assert_routes_exist((await client.get("/openapi.json"))["paths"])
    assert gemini.turns and gemini.interactions.created


def assert_routes_exist(paths):
    def shape(path):
        return re.sub(r"\{\w+\}", "{}", path)

    routes = {(method.upper(), shape(path)) for path in paths for method in paths[path]}
    for page in PAGES:
        for span in spans(page):
            if route := re.match(r"([A-Z]+) (/v1/[^?\s]+)", span):
                assert (route[1], shape(route[2])) in routes, (page.name, span)
