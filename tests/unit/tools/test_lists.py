import pytest

from tests.support.tools import running

pytestmark = pytest.mark.fast_clock


async def test_a_list_keeps_its_order_across_a_restart_whatever_it_is_called(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="Shopping list", item=" Milk ")
        await rig.output("add_to_list", list=" SHOPPING", item="eggs'); DROP TABLE calls; --")
    async with running(tmp_path) as rig:
        expected = ["Milk", "eggs'); DROP TABLE calls; --"]
        assert await rig.items("shopping") == expected
        assert await rig.output("read_list", list="Shopping") == {"items": expected}


async def test_an_unknown_list_is_empty_and_names_the_others(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="notes", item="The gate code is 4471")
        assert await rig.output("read_list", list="note") == {"items": [], "lists": {"notes": 1}}
        assert await rig.output("read_list") == {"lists": {"notes": 1}}


async def test_undo_takes_back_each_change_in_turn(tmp_path):
    async with running(tmp_path) as rig:
        for item in "milk", "eggs", "tea":
            await rig.output("add_to_list", list="shopping", item=item)
        await rig.output("remove_from_list", list="shopping", item="EGGS")
        await rig.output("remove_from_list", list="shopping", item="*")
        assert await rig.items("shopping") == []
        for expected in ["milk", "tea"], ["milk", "eggs", "tea"], ["milk", "eggs"], ["milk"], []:
            await rig.output("undo")
            assert await rig.items("shopping") == expected
        assert "nothing to undo" in await rig.error("undo")


async def test_removing_what_is_not_there_changes_nothing(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="shopping", item="oat milk")
        assert "not on the shopping list" in await rig.error(
            "remove_from_list", list="shopping", item="milk"
        )
        assert await rig.items("shopping") == ["oat milk"]


async def test_a_long_list_gives_its_newest_items_and_admits_the_rest(tmp_path):
    async with running(tmp_path) as rig:
        for letter in "abcde":
            await rig.output("add_to_list", list="notes", item=letter * 5000)
        output = await rig.output("read_list", list="notes")
        assert [item[0] for item in output["items"]] == ["c", "d", "e"]
        assert output["older_items_not_shown"] == 2


async def test_a_list_has_a_limit_in_bytes_at_which_it_can_be_cleared_and_restored(tmp_path):
    async with running(tmp_path) as rig:
        for _ in range(50):
            await rig.output("add_to_list", list="a", item="\N{BANANA}" * 10_000)
        assert "full, at 2 MB" in await rig.error("add_to_list", list="a", item="x")
        await rig.output("remove_from_list", list="a", item="*")
        assert await rig.items("a") == []
        await rig.output("undo")
        assert len(await rig.items("a")) == 50
