"""Where timers, lists and modes meet erasing, restoring, undoing and an older release."""

import asyncio

import pytest

from earsight.config.paths import Paths
from earsight.storage.backup import back_up, restore
from tests.support.storage import send
from tests.support.wearer import until

pytestmark = [pytest.mark.fast_clock, pytest.mark.usefixtures("no_key")]


async def say(wearer, *sentences):
    """The reply to the last."""
    for sentence in sentences:
        status, body = await wearer.type(sentence)
        assert status == 200, sentence
    return body["reply"]


async def labels(wearer):
    return [timer["label"] for timer in (await wearer.get("/v1/timers"))["items"]]


async def test_a_restore_rings_nothing_that_has_rung(quietly, home, wall, tmp_path):
    paths, file = Paths(home, home), tmp_path / "backup.zip"
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/timers", repeat="every 2 hours", label="insulin")
        await send(wearer, "POST", "/v1/timers", seconds=7200, label="pill")
        await send(wearer, "POST", "/v1/timers", seconds=90_000, label="vet")
        back_up(paths, file)
        await send(wearer, "DELETE", "/v1/timers/3")
        wall.skip(hours=2)
        await until(lambda: wearer.earcons.count("alarm") > 1)
        await say(wearer, "Stop")
        await asyncio.sleep(5)
    restore(paths, file)
    async with quietly() as wearer:
        await asyncio.sleep(30)
        assert not wearer.told
        assert await labels(wearer) == ["insulin", "vet"]


@pytest.mark.parametrize(
    "sentence",
    [
        "We're out of patience",
        "I need to buy you a drink",
        "Add this song to my running list",
        "Add Tom to my contact list",
        "Cancel tomorrow's alarm",
    ],
)
async def test_what_is_not_about_a_list_or_a_name_is_left_for_gemini(quietly, sentence):
    async with quietly() as wearer:
        assert (await wearer.type(sentence))[0] == 503


async def test_a_watch_keeps_what_it_is_to_watch(quietly):
    async with quietly() as wearer:
        assert "will not watch" in await say(wearer, "Watch the baby and tell me if she moves")
