from functools import partial
from html import escape

import pytest
from markdown_it import MarkdownIt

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
        for i in range(50):
            await rig.output("add_to_list", list="a", item=chr(ord("\N{BANANA}") + i) * 10_000)
        assert "full, at 2 MB" in await rig.error("add_to_list", list="a", item="x")
        await rig.output("remove_from_list", list="a", item="*")
        assert await rig.items("a") == []
        await rig.output("undo")
        assert len(await rig.items("a")) == 50


@pytest.mark.parametrize(
    ("stored", "said", "same"),
    [("eggs", "egg", True), ("an apple", "The apple", True), ("berries", "berry", True),
     ("loaf of bread", "loaves of bread", True), ("Éclairs", "éclair", True),
     ("tape", "taps", False), ("wine", "win", False), ("vitamin a", "vitamin", False),
     ("C++ book", "C# book", False), ("2 eggs", "12 eggs", False), ("can", "canes", False)],
)  # fmt: skip
async def test_a_duplicate_is_told_and_not_added(tmp_path, stored, said, same):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="shopping", item=stored)
        told = await rig.output("add_to_list", list="Groceries", item=said)
        assert (told == f"The shopping list already has {stored}.") == same
        assert await rig.items("shopping") == [stored] + [said] * (not same)


async def test_ticking_editing_and_clearing_are_each_one_change(tmp_path):
    async with running(tmp_path) as rig:
        change = partial(rig.output, "remove_from_list", list="shopping")
        await rig.output("add_to_list", list="shopping", item="eggs", more=["milk", "tea", "egg"])
        await rig.error("remove_from_list", list="shopping", item="egg", more=["ham"])
        await change(item="egg", more=["tea"], action="tick")
        assert await rig.output("read_list", list="shopping", done=True) == {
            "items": ["eggs", "tea"]
        }
        await change(item="milk", rename="oat milk")
        await change(item="tea", action="untick")
        assert await change(action="clear_done") == "Cleared 1 ticked item from the shopping list."
        for expected in ["oat milk", "tea"], ["oat milk"], ["milk"], ["eggs", "milk", "tea"], []:
            await rig.output("undo")
            assert await rig.items("shopping") == expected


async def test_a_ticked_item_that_is_added_again_is_unticked_and_notes_may_repeat(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="shopping", item="eggs")
        await rig.output("remove_from_list", list="shopping", item="eggs", action="tick")
        for name in "shopping", "notes", "notes":
            await rig.output("add_to_list", list=name, item="egg")
        assert [each.item for each in await rig.toolbox.lists.items("shopping", done=None)] == [
            "eggs"
        ]
        assert await rig.items("notes") == ["egg", "egg"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("My shopping list", "shopping"),
        ("shopping_list", "shopping"),
        ("the groceries", "shopping"),
        ("our tasks", "to-do"),
        ("theatre", "theatre"),
    ],
)
async def test_another_wording_of_its_name_starts_no_second_list(tmp_path, name, meant):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list=name, item="leeks")
        assert (await rig.output("read_list"))["lists"] == {meant: 1}


async def test_a_models_note_is_unconfirmed_by_any_name(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="notes", item="The dose is 40 units")
        assert (await rig.output("read_list", list="my notes"))["unconfirmed"] == 1


async def test_a_list_that_was_stored_as_groceries_stays_within_reach(tmp_path):
    async with running(tmp_path) as rig:
        sql = "INSERT INTO list_items (list, item, added_at) VALUES ('groceries', 'rice', 0)"
        await rig.store.execute(sql)
        assert await rig.items("groceries") == ["rice"]


async def test_in_markdown_an_item_stays_text(tmp_path):
    text = "<b>1. *a*</b> [b](c)\n# d\n- e\n2) `f` &amp;"
    async with running(tmp_path) as rig:
        await rig.output("add_to_list", list="a", item=text)
        html = MarkdownIt().render(await rig.toolbox.lists.markdown("a"))
        assert html == f"<h1>A</h1>\n<ul>\n<li>[ ] {escape(text)}</li>\n</ul>\n"
