"""What each release stored and documented still works. `make_release` wrote the files."""

import asyncio
import shutil

import pytest

from tests.support import installed, media
from tests.support.docs import type_in
from tests.support.storage import RELEASES, VERSIONS, heard, recalled, released_database

pytestmark = pytest.mark.parametrize("version", VERSIONS)


@pytest.fixture(autouse=True)
def stored(home, version):
    home.mkdir()
    (home / "earsight.db").write_bytes(released_database(version))
    shutil.copy(RELEASES / f"{version}.toml", home / "config.toml")


@pytest.mark.fast_clock
async def test_its_database_and_settings_open_whole(quietly, gemini):
    async with quietly("history.keep_days=36500") as wearer:
        assert await heard(wearer, "?q=cloves") == ["What grows on Zanzibar?"]
        assert await wearer.items("shopping") == ["milk"]
        assert await recalled(gemini, wearer, "park") == ["I parked here"]
        assert "market" in (await recalled(gemini, wearer, "kettle", "task"))[0]
        assert "Use metric units" in gemini.session.instruction


async def test_its_curl_lines_work(gemini, home, tmp_path, version):
    (tmp_path / ".local/share").mkdir(parents=True)
    (tmp_path / ".local/share/earsight").symlink_to(home)
    (tmp_path / "frame.jpg").write_bytes(media.picture("TEA"))
    async with installed.daemon(home, *installed.NO_DEVICES, "--camera", "phone") as client:
        for line in (RELEASES / f"{version}.sh").read_text().splitlines():
            await asyncio.to_thread(type_in, line, tmp_path, (home / "address").read_text())
        assert "What is the time?" in await heard(client)
        assert (await client.get("/v1/config"))["gemini"]["voice"] == "Kore"
