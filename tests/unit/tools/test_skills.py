import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.config.paths import Paths
from earsight.config.tools import ToolboxSettings
from earsight.tools.skills.discovery import survey_skills
from earsight.tools.skills.skill_file import parse
from tests.fakes.live_rules import declarations
from tests.support.tools import running

BUNDLED = {"cooking", "morning-briefing", "read-aloud", "shopping", "tasks", "translate"}


def install(root, name, text):
    (folder := root / name).mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def skill(description="Tide times.", body="", **own):
    metadata = json.dumps({"openclaw": own})
    return f"---\ndescription: {description}\nmetadata: {metadata}\n---\n{body}"


def survey(home, **settings):
    return survey_skills(ToolboxSettings.model_validate(settings), Paths(home, home))


NEEDS = '{"requires": {"env": ["TIDE_KEY"]}}'


@pytest.mark.parametrize(
    "front",
    [
        f'name: tides\ndescription: "Tides: times"\nmetadata: {{"openclaw": {NEEDS}}}',
        f'name: Tides!\ndescription: Tides: times\nmetadata: {{"clawdbot": {NEEDS}}}',
        f"description: >\n  Tides:\n  times\nmetadata: '{{\"clawdis\": {NEEDS}}}'",
        f'description: Tides: times\nmetadata: {{"moltbot": {NEEDS}}}',
        f'description: Tides: times\nmetadata: {{"openclaw": {{"emoji": "x"}}, "a-fork": {NEEDS}}}',
        f"description: 'Tides: times'\nmetadata: {NEEDS}",
        f"description: 'Tides: times'\nshared: &it {NEEDS}\nmetadata: {{openclaw: *it}}",
        f'description: Tides: times\nmetadata:\n  {{\n    "openclaw":\n      {NEEDS},\n  }}',
        "description: 'Tides: times'\nmetadata:\n  openclaw:\n    requires:\n      env: TIDE_KEY",
        "description: 'Tides: times'\nmetadata:\n\topenclaw:\n\t\trequires:\n\t\t\tenv: TIDE_KEY",
    ],
)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("# Sea\n\n", "\n")])
def test_untidy_forms_mean_the_same(tmp_path, front, mark, ending):
    install(tmp_path / "skills", "tides", f"{mark}---\n{front}\n---\nBody".replace("\n", ending))
    found = survey(tmp_path)[0]
    assert (found.id, found.description) == ("tides", "Tides: times")
    assert found.lacks == ["the variable TIDE_KEY"]


@pytest.mark.parametrize(
    ("own", "lacks"),
    [
        ({"requires": {"bins": ["sh", "no-such"]}}, ["the program no-such"]),
        ({"requires": {"anyBins": ["no-such", "sh"]}}, []),
        ({"requires": {"anyBins": ["no", "such"]}}, ["one of the programs no, such"]),
        ({"requires": {"config": ["a.b"]}}, ["OpenClaw itself, for its setting a.b"]),
        ({"always": True, "os": ["darwin"], "requires": {"bins": ["no"]}}, ["the system darwin"]),
    ],
)
def test_a_skill_says_what_it_lacks(tmp_path, sandbox, own, lacks):
    install(tmp_path / "skills", "tides", skill(**own))
    found = survey(tmp_path)[0]
    assert (found.lacks, found.ready) == (lacks, not lacks)


async def test_a_program_counts_only_where_the_sandbox_can_run_it(tmp_path, sandbox, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    (programs / "tide").write_text("#!/bin/sh\necho high")
    (programs / "tide").chmod(0o700)
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    install(tmp_path / "skills", "tides", skill(requires={"bins": ["tide"]}))
    assert "shell.programs" in survey(tmp_path)[0].lacks[0]
    assert survey(tmp_path, shell={"programs": [programs]})[0].ready
    async with running(tmp_path, True, shell={"programs": [programs]}) as rig:
        assert await rig.output("run_command", command="tide") == "high\n"


def test_broken_skills_are_named_and_harm_no_other(tmp_path):
    root = tmp_path / "skills"
    broken = {"empty": "", "binary": b"\0\xff", "huge": "x" * 300_000}
    broken["curly"] = skill(requires={"env": ["TIDE_KEY"]}).replace('"', "\u201d")
    broken["unclosed"] = skill(requires={"env": ["TIDE_KEY"]}).replace("}", "")
    for name, text in broken.items():
        install(root, name, text)
    install(root, "a/b/plain", "# Plain\n\nNo front matter.")
    install(root, "nested", f"---\ndescription: Deep\nx: {'[' * 100_000}\n---\n")
    (root / "loop").symlink_to(root)
    (root / "planted").symlink_to(install(tmp_path / "workspace", "planted", skill()))
    found = survey(tmp_path, skills={"folders": [tmp_path / "absent"]})
    assert {each.id for each in found if each.ready} == {"plain", "nested", *BUNDLED}
    assert {each.id for each in found if each.lacks} == {*broken, "planted", "absent"}


@pytest.mark.parametrize(
    "text",
    [
        "# Sea\n\nTide times.\n\n---\nNote: it is local time.\n---\nMore.",
        "# Sea\n\nTide times.\n```\n---\ndescription: An example\n---\n```",
    ],
)
def test_rules_and_examples_in_the_text_are_not_front_matter(text):
    file = parse(text, "tides")
    assert (file.description, file.body) == ("Tide times.", text)


def test_nested_aliases_make_one_skill_unready_and_say_so(tmp_path):
    levels = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(10))
    install(tmp_path / "skills", "laughs", f"---\nmetadata:\n  a0: &a0 ha\n{levels}---\nBody")
    laughs, *others = survey(tmp_path)
    assert "YAML aliases" in laughs.lacks[0]
    assert {each.id for each in others if each.ready} == BUNDLED


def test_a_skill_neither_holds_the_token_nor_is_reached_through_the_workspace(tmp_path):
    home = install(tmp_path, "home", skill())
    (home / "workspace").mkdir()
    (home / "workspace/door").symlink_to(install(tmp_path, "elsewhere", skill()))
    first, second, *_ = survey(home, skills={"folders": [home / "workspace/door", home]})
    assert "outside the workspace" in first.lacks[0]
    assert "private files" in second.lacks[0]


async def test_a_file_named_in_another_case_or_saved_at_the_top_is_a_skill(tmp_path):
    root = tmp_path / "skills"
    (install(root, "tides", skill(body="High at six.")) / "SKILL.md").rename(
        root / "tides/skill.md"
    )
    (root / "SKILL.md").write_text("---\nname: stray\n---\nSaved a folder too high.")
    async with running(tmp_path) as rig:
        assert (await rig.output("use_skill", name="tides")).startswith("High at six.")
        assert (await rig.output("use_skill", name="stray")).startswith("Saved")


async def test_the_users_skill_comes_before_a_configured_or_a_bundled_one(tmp_path):
    install(tmp_path / "skills", "cooking", skill(body="Mine."))
    install(tmp_path / "more", "cooking", skill(body="Theirs."))
    install(tmp_path / "more", "tides", skill(requires={"env": ["TIDE_KEY"]}))
    install(tmp_path / "more", "manual", "---\ndisable-model-invocation: true\n---\nBy hand.")
    folders = [tmp_path / "more", tmp_path / "absent"]
    async with running(tmp_path, skills={"folders": folders}) as rig:
        assert (await rig.output("use_skill", name="Cooking")).startswith("Mine.")
        assert "lacks the variable TIDE_KEY" in await rig.error("use_skill", name="tides")
        assert not re.search("tides|manual", rig.runner.briefing())
        assert "absent" in rig.problems.current[0].message


async def test_a_skills_own_script_runs_with_its_variable_once_that_is_approved(tmp_path, sandbox):
    text = skill(body="sh {baseDir}/run.sh", requires={"env": ["TIDE_KEY"], "bins": ["sh"]})
    folder = install(tmp_path / "skills", "tides", text)
    (folder / "ports.md").write_text("Dover")
    (folder / "run.sh").write_text('echo "${#TIDE_KEY} $TIDE_KEY $OTHER."; touch "$0" || true')
    settings = {
        "skills": {"env": {"TIDE_KEY": "twelve-chars", "OTHER": "other"}},
        "shell": {"allow": ["sh /skills/tides/run.sh"]},
        "tools": {"run_command": {"policy": "allow"}},
    }
    async with running(tmp_path, True, **settings) as rig:
        command = (await rig.output("use_skill", name="tides")).splitlines()[0]
        printed = await rig.output("run_command", command=command)
        assert printed.startswith("12 [TIDE_KEY] .\n") and "Read-only file system" in printed
        assert rig.wearer.read_backs[0].startswith("May I run a command with your TIDE KEY:")
        assert await rig.output("run_command", command="echo $TIDE_KEY; ls -d /sk* || :") == (
            "\nls: cannot access '/sk*': No such file or directory\n"
        )
        assert await rig.output("read_file", path="/skills/tides/ports.md") == "Dover"


async def test_four_hundred_skills_fit_the_prompt_and_are_found_by_words(tmp_path):
    for number in range(399):
        install(tmp_path / "skills", f"helper-{number}", skill(f"Helps with the chore {number}."))
    install(tmp_path / "skills", "zeus", skill("Forecasts the weather for a town."))
    async with running(tmp_path) as rig:
        found = await rig.output("use_skill", name="help with the weather forecast")
        assert next(iter(found["call_again_with_one_of"])) == "zeus"
        assert rig.prompt_size() <= 4200
        assert f"Search all {400 + len(BUNDLED)}" in rig.runner.briefing()


@pytest.mark.fast_clock
async def test_the_bundled_skills_are_offered_and_name_only_real_tools(
    tmp_path, wear, gemini, sites
):
    async with wear(f"calendars.club.ics={sites[0].url()}") as wearer:
        await wearer.type("Hello.")
    # The names of the tools and of their arguments, and the choices for those.
    declared = set(re.findall(r"'([a-z_]+)'", str(declarations(gemini.session.setup))))
    values = {"guide", "interpret", "recipes", "shopping", "todo", "fetch", "play", "unschedule"}
    async with running(tmp_path) as rig:
        for name in BUNDLED:
            assert f"{name} (" in rig.runner.briefing()
            instructions = await rig.output("use_skill", name=name)
            named = set(re.findall(r"`([a-z_]+)`", instructions)) - values
            assert named and named <= declared


PIECES = "\n| |:|- |{|}|[|]|'|&a |*a|!!int |2027-13-45|name|description|metadata|openclaw|os|x"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=30).map("".join))
def test_any_front_matter_gives_a_usable_skill(front):
    file = parse(f"---\n{front}\n---\nBody", "folder")
    assert re.fullmatch(r"[\w-]{1,64}", file.name) and file.description.isprintable()
