import os
import random
import stat

import pytest

from earsight.toolkit.folder import Folder
from earsight.types import ToolError
from tests.support.tools import running

pytestmark = pytest.mark.fast_clock


async def test_write_edit_read_list_and_delete_are_undone_in_turn(tmp_path):
    async with running(tmp_path) as rig:
        file = rig.paths.workspace / "trips" / "rome.md"
        await rig.output("write_file", path="trips/rome.md", content="día 1")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        await rig.output("edit_file", path="/workspace/trips/rome.md", old="1", new="2")
        await rig.output("edit_file", path="trips/rome.md", new="fin")
        assert await rig.output("read_file", path="trips/rome.md") == "día 2\nfin"
        assert await rig.output("read_file", path=".") == "trips/"
        await rig.output("write_file", path="trips/rome.md", content="")
        await rig.output("delete_file", path="trips/rome.md")
        assert not file.exists()
    async with running(tmp_path) as rig:
        for expected in "", "día 2\nfin", "día 2", "día 1":
            await rig.output("undo")
            assert file.read_text() == expected
        await rig.output("undo")
        assert list(file.parent.iterdir()) == []


@pytest.mark.parametrize("seed", range(3))
async def test_undo_and_redo_retrace_any_changes_to_files_and_lists(tmp_path, seed):
    dice = random.Random(seed)

    async def state():
        return {f.name: f.read_text() for f in rig.paths.workspace.iterdir()}, await rig.items("a")

    async with running(tmp_path) as rig:
        states = [await state()]
        for step in range(15):
            path = dice.choice("xy")
            tool, arguments = dice.choice(
                [
                    ("edit_file", {"path": path, "new": str(step)}),
                    ("delete_file", {"path": path}),
                    ("add_to_list", {"list": "a", "item": str(step)}),
                    ("remove_from_list", {"list": "a", "item": "*"}),
                ]
            )
            if "output" in await rig.finish(tool, **arguments):
                states.append(await state())
        at = len(states) - 1
        for _ in range(30):
            redo = at == 0 or (at < len(states) - 1 and dice.random() < 0.4)
            await rig.output("undo", redo=redo)
            at += 1 if redo else -1
            assert await state() == states[at]


async def test_undo_loses_neither_version_of_a_file_that_has_changed_since(tmp_path):
    async with running(tmp_path) as rig:
        (file := rig.paths.workspace / "a").write_text("first")
        await rig.output("write_file", path="a", content="second")
        file.write_text("the user's own")
        assert "changed since" in await rig.output("undo")
        assert {each.read_text() for each in file.parent.iterdir()} == {"first", "the user's own"}


async def test_a_file_from_windows_is_read_clean_and_keeps_its_form(tmp_path):
    async with running(tmp_path) as rig:
        (file := rig.paths.workspace / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
        file.chmod(0o755)
        assert await rig.output("read_file", path="a") == "one\ntwo\n"
        await rig.output("edit_file", path="a", old="one\ntwo", new="1\n2")
        assert file.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n"
        assert stat.S_IMODE(file.stat().st_mode) == 0o755


async def test_a_long_file_is_read_in_pages(tmp_path):
    async with running(tmp_path) as rig:
        (rig.paths.workspace / "a").write_text("x" * 16_000 + "end")
        assert (await rig.output("read_file", path="a")).endswith("x\n[more at offset 16000]")
        assert await rig.output("read_file", path="a", offset=16_000) == "end"


async def test_what_cannot_be_done_is_named_and_leaves_nothing_to_undo(tmp_path):
    async with running(tmp_path) as rig:
        workspace = rig.paths.workspace
        (workspace / "twice").write_text("a a")
        (workspace / "photo").write_bytes(b"\xff\xd8\0")
        (workspace / "folder").mkdir()
        (workspace / "loop").symlink_to("loop")
        os.mkfifo(workspace / "pipe")
        with (workspace / "huge").open("wb") as huge:
            huge.truncate(10**9)
        assert "2 times" in await rig.error("edit_file", path="twice", old="a", new="b")
        assert "not UTF-8 text" in await rig.error("read_file", path="photo")
        assert "not an ordinary file" in await rig.error("read_file", path="pipe")
        assert "no file" in await rig.error("read_file", path="absent")
        assert "over 20 MB" in await rig.error("delete_file", path="huge")
        for path in "folder", "", "twice/below", "loop", "x" * 300, "a\0":
            assert "unexpected" not in await rig.error("write_file", path=path, content="")
        assert "nothing to undo" in await rig.error("undo")


async def test_a_link_within_the_workspace_is_followed_but_not_deleted_through(tmp_path):
    async with running(tmp_path) as rig:
        (rig.paths.workspace / "link").symlink_to("real")
        await rig.output("write_file", path="link", content="hello")
        assert "is a link" in await rig.error("delete_file", path="link")
        assert (rig.paths.workspace / "real").read_text() == "hello"


async def test_the_workspace_may_be_a_link_to_a_folder_of_the_users(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "workspace").symlink_to("documents")
    async with running(tmp_path) as rig:
        await rig.output("write_file", path="a", content="hello")
    assert (tmp_path / "documents" / "a").read_text() == "hello"


def test_a_folder_that_becomes_a_link_after_the_check_leads_nowhere(tmp_path, monkeypatch):
    inner, outside = tmp_path / "workspace/notes", tmp_path / "outside"
    inner.mkdir(parents=True)
    outside.mkdir()

    def swap_then_open(*arguments, **options):
        monkeypatch.setattr(os, "open", real_open)
        inner.rmdir()
        inner.symlink_to(outside)
        return real_open(*arguments, **options)

    real_open = os.open
    monkeypatch.setattr(os, "open", swap_then_open)
    with pytest.raises(ToolError):
        Folder(inner.parent, "/workspace").replace("notes/a", b"x", 0o600)
    assert list(outside.iterdir()) == []
