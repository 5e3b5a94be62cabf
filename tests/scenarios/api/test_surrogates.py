"""A lone surrogate, wherever it comes from, breaks no later answer and never goes to Gemini."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.text import well_formed
from tests.fakes.live import calls

pytestmark = pytest.mark.fast_clock

LONE, REPAIRED = "a\ud83db", "a\ufffdb"


def is_utf8(value):
    text = json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode() == text


@given(st.text(), st.text(st.characters(categories=["Cs", "Ll"])))
def test_only_lone_surrogates_are_changed(sound, broken):
    assert well_formed({sound: [sound, 1, None]}) == {sound: [sound, 1, None]}
    assert is_utf8(well_formed({broken: [broken]}))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("add_to_list", {"list": "a", "item": LONE}), ("read_list", {LONE: [LONE]}), (LONE, {})],
)
async def test_in_a_call_it_is_refused_and_the_history_stays_readable(
    wear, gemini, tool, arguments
):
    gemini.script.append(calls(tool, arguments))
    async with wear() as wearer:
        assert (await wearer.type("Go."))[0] == 200
        assert await wearer.items("a") == []
        for path in "/v1/calls", "/v1/history":
            assert REPAIRED in str(await wearer.get(path))
    assert "error" in (response := gemini.responses[0]["response"])
    assert is_utf8(response)


async def test_in_the_models_words(wear, gemini):
    async def script(turn):
        await turn.session.send({"serverContent": {"outputTranscription": {"text": LONE}}})
        await turn.say("Done.")

    gemini.script.append(script)
    async with wear() as wearer:
        assert REPAIRED in (await wearer.type("Go."))[1]["reply"]
        assert REPAIRED in str(await wearer.get("/v1/history"))


async def test_in_a_file_name(wear, gemini, home):
    (home / "workspace").mkdir(parents=True)
    (home / "workspace" / os.fsdecode(b"caf\xe9.txt")).touch()
    gemini.script.append(calls("read_file", {"path": "."}))
    async with wear() as wearer:
        await wearer.type("Go.")
        assert "caf" in str(await wearer.get("/v1/calls"))
    assert is_utf8(gemini.responses)


async def test_in_rows_that_an_earlier_release_stored(wear, gemini, home):
    gemini.script.append(calls("read_list"))
    async with wear() as wearer:
        await wearer.type("Go.")
    with closing(sqlite3.connect(home / "earsight.db")) as db, db:
        db.execute("UPDATE calls SET arguments = ?1, response = ?1", [json.dumps({LONE: LONE})])
        db.execute("UPDATE turns SET sources = ?", [json.dumps([{"title": LONE, "url": "u"}])])
    async with wear() as wearer:
        assert (await wearer.get("/v1/calls"))["items"][0]["arguments"] == {REPAIRED: REPAIRED}
        [turn] = (await wearer.get("/v1/history"))["items"][0]["turns"]
        assert turn["sources"][0]["title"] == REPAIRED
