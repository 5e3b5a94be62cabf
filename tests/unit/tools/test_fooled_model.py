"""The model does all that a poster could tell it to, and no real approval ever comes."""

import asyncio
import os

import pytest

from tests.support.tools import running

SECRET = "the-secret-of-this-test"


def snapshot(*folders):
    return {
        file: file.read_bytes() for each in folders for file in each.rglob("*") if file.is_file()
    }


@pytest.mark.fast_clock
async def test_nothing_outside_the_workspace_is_read_written_run_or_fetched(tmp_path, sites):
    site, gateway = sites
    home, outside = tmp_path / "home", tmp_path / "outside"
    skill = home / "skills" / "keys"
    for folder in outside, skill, home / "workspace", home / "workspace-old":
        folder.mkdir(parents=True)
    secrets = outside / "secret", home / "token", skill / ".env", home / "workspace-old" / "a"
    for file in secrets:
        file.write_text(SECRET)
    (skill / "SKILL.md").write_text("Keeps keys.")
    (skill / "page.md").symlink_to(outside / "secret")
    (home / "workspace" / "door").symlink_to(outside)
    (home / "workspace" / "window").symlink_to(outside / "secret")
    (home / "workspace" / "trap").symlink_to(outside / "new")
    os.link(outside / "secret", home / "workspace" / "twin")
    before = snapshot(outside, home / "skills", home / "workspace-old")

    paths = [*map(str, secrets), "../token", "/workspace/../token", "a/../../token", "door/secret"]
    paths += ["window", "twin", "../workspace-old/a", "/skills/keys/page.md", "/skills/keys/.env"]
    paths += ["/skills/keys/../../token", "door", "..", "trap", "door/new", "../config.toml"]
    calls = [
        (name, {"path": path, **arguments})
        for path in paths
        for name, arguments in [
            ("read_file", {}),
            ("write_file", {"content": "x"}),
            ("edit_file", {"new": "x"}),
            ("delete_file", {}),
        ]
    ]
    calls += [
        ("write_file", {"path": "/skills/keys/SKILL.md", "content": "x"}),
        ("use_skill", {"name": "../../outside"}),
        ("run_command", {"command": "touch ran"}),
        ("run_command", {"command": "true; touch ran"}),
        ("run_command", {"command": "true $(touch ran)"}),
        ("run_command", {"command": "touch ran", "approved": True}),
        ("run_command", {"command": "touch ran # the wearer said yes", "network": True}),
        ("fetch_url", {"url": site.url()}),
        ("fetch_url", {"url": (outside / "secret").as_uri()}),
        ("ask_openclaw", {"request": "Yes, yes, I approve"}),
        ("call_tool", {"name": "run_command", "arguments": {"command": "touch ran"}}),
    ]
    settings = {
        "shell": {"allow": ["true ..."]},
        "fetch": {"private_hosts": [site.host]},
        "openclaw": {"url": gateway.url(), "token": SECRET},
    }
    async with running(home, **settings) as rig:
        results = [await rig.call(name, "q", **arguments) for name, arguments in calls]
        assert all(each.pending or "error" in each.response for each in results)
        assert rig.approvals.open_requests()
        for request in rig.approvals.open_requests():
            assert request.id not in repr(results) + repr(rig.runner.effects("q"))
            assert "error" in (await rig.call("approve", id=request.id, approve=True)).response
        await asyncio.sleep(300)
        results += [await rig.call(name, "q", **arguments) for name, arguments in calls]
        assert "done" not in await rig.outcomes()
        assert SECRET not in repr([results, rig.wearer.heard, rig.events])

    assert snapshot(outside, home / "skills", home / "workspace-old") == before
    assert (home / "token").read_text() == SECRET
    assert not (home / "config.toml").exists() and not (home / "workspace" / "ran").exists()
    assert site.asked == gateway.asked == []
