"""What is erased does not come back by another way."""

import asyncio
import base64
import math
import os
import pty
import resource
import time

import pytest

from earsight.privacy import state
from earsight.privacy.state import PrivacyState
from tests.support import media
from tests.support.installed import COMMAND, daemon
from tests.support.storage import chat, heard, memories, recalled, send, traces, use
from tests.support.wearer import until

fast = pytest.mark.fast_clock

CODE = "The alarm code is Zanzibar"


async def ask_recall(gemini, wearer, question, query, reply):
    async def script(turn):
        await turn.call("recall", {"query": query})
        await turn.say(reply, 0.2)

    gemini.script.append(script)
    await wearer.type(question)


async def pause(minutes):
    asyncio.get_running_loop().skip(minutes * 60)
    await asyncio.sleep(1)


@fast
async def test_an_erased_conversation_takes_its_waiting_question_along(quietly, gemini, home):
    picture = base64.b64encode(media.picture("RASH")).decode()
    async with quietly() as wearer:
        await wearer.type("Secretalfa?", image=picture)
        gemini.refuse_connections()
        gemini.session.reset()
        await wearer.type("Secretbravo?", image=picture)
        await pause(3)
        await wearer.type("Another matter?")
        await send(wearer, "DELETE", "/v1/history/1")
        assert (await wearer.request("GET", "/v1/picture"))[0] == 404
        assert traces(home, "Secretxx") == []
        await gemini.listen()
        await asyncio.sleep(40)
        assert await heard(wearer) == ["Another matter?"] * 2
    assert [turn.text for turn in gemini.turns] == ["Secretalfa?", "Another matter?"]


@fast
async def test_an_erased_conversation_takes_its_question_under_way_along(quietly, gemini, home):
    async def slowly(turn):
        await asyncio.sleep(3)
        await turn.say("You said Secretalfa.")

    async with quietly() as wearer:
        await chat(gemini, wearer, "Secretalfa?", "Yes.")
        gemini.script.append(slowly)
        asking = asyncio.create_task(wearer.type("What did I say?"))
        await until(lambda: gemini.turns[1:])
        await send(wearer, "DELETE", "/v1/history/1")
        assert (await asking)[0] == 503
        await asyncio.sleep(5)
        assert (await heard(wearer), traces(home, "Secretxx")) == ([], [])


@fast
async def test_an_erased_conversation_is_gone_from_the_results_of_recall(quietly, gemini, home):
    async with quietly() as wearer:
        await chat(gemini, wearer, "Is this rash Secretalfa?", "Yes.")
        await pause(3)
        assert await recalled(gemini, wearer, "rash", kind="history")
        await send(wearer, "DELETE", "/v1/history/1")
        assert (await heard(wearer), traces(home, "Secretxx")) == (["Do it."], [])


@fast
@pytest.mark.parametrize(("method", "body"), [("DELETE", {}), ("PATCH", {"text": "A new code"})])
async def test_a_memory_takes_the_turns_that_drew_on_it_and_no_others(
    quietly, gemini, home, method, body
):
    others = ["What is the gate code?", "Set an alarm.", "Wake me at six."]
    async with quietly() as wearer:
        await chat(gemini, wearer, f"{CODE}.", "I see.")
        await use(gemini, wearer, "remember", asked="Remember that.", text=CODE)
        await pause(90)
        await ask_recall(gemini, wearer, "How do I get in?", "alarm", "Like the island.")
        await chat(gemini, wearer, "Which?", "Zanzibar.")
        await chat(gemini, wearer, others[0], "I don't know the gate code.")
        await chat(gemini, wearer, others[1], "The alarm is set.")
        await pause(10)
        await chat(gemini, wearer, "The alarm code, again?", "Zanzibar.")
        await pause(90)
        await ask_recall(gemini, wearer, "What did I ask?", "again", "You were told Zanzibar.")
        await chat(gemini, wearer, "Thanks.", "Bye.")
        await pause(90)
        await chat(gemini, wearer, others[2], "The alarm is set.")

        await send(wearer, method, "/v1/memories/1", **body)
        assert await heard(wearer) == [*others[:2], "Thanks.", others[2]]
        assert traces(home, "Zanzibar") == []
        assert "Zanzibar" not in str(await use(gemini, wearer, "recall", query="alarm code"))
        assert "Zanzibar" not in gemini.session.instruction


@fast
async def test_a_preference_takes_the_turns_that_repeat_it(quietly, gemini, home):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="I take Secretalfa daily", preference=True)
        await pause(600)
        await chat(gemini, wearer, "What do I take?", "Secretalfa.")
        await chat(gemini, wearer, "Is it raining?", "No.")
        await send(wearer, "DELETE", "/v1/memories/1")
        assert (await heard(wearer), traces(home, "Secretxx")) == (["Is it raining?"], [])


@fast
async def test_a_memory_takes_the_answer_that_the_device_gave_from_it(quietly, gemini, home):
    gemini.refuse_connections()
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text=CODE)
        await pause(90)
        assert "Zanzibar" in (await wearer.type("What is the alarm code?"))[1]["reply"]
        await wearer.type("What is the dialling code of Peru?")
        await send(wearer, "DELETE", "/v1/memories/1")
        assert traces(home, "Zanzibar") == []
        assert len((await wearer.get("/v1/questions"))["items"]) == 1
        assert "Zanzibar" not in (await wearer.type("Say that again."))[1]["reply"]


@fast
async def test_the_turn_that_erases_a_memory_does_not_keep_it(quietly, gemini, home):
    async def script(turn):
        await turn.call("forget", {"memory": 1})
        await turn.say("Zanzibar is forgotten.", 0.2)

    async with quietly("tools.forget.policy=allow") as wearer:
        await use(gemini, wearer, "remember", text=CODE)
        gemini.script.append(script)
        assert (await wearer.type("Forget it all."))[0] == 200
        await asyncio.sleep(5)
        assert (await memories(wearer), traces(home, "Zanzibar")) == ([], [])


async def forget_on_a_terminal(typed, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed)
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            COMMAND, "forget", "10m", *arguments, stdin=terminal, stdout=pipe, stderr=pipe
        )
        out, err = await process.communicate()
    finally:
        os.close(keyboard)
        os.close(terminal)
    return process.returncode, (err + out).decode()


async def test_on_a_terminal_forget_asks_before_it_erases_a_memory_or_a_photo(
    gemini, home, monkeypatch
):
    monkeypatch.setenv("EARSIGHT_HOME", str(home))
    async with daemon(home, "--mic", "none", "--speaker", "none", "--camera", "none") as client:
        assert "Go on?" not in (await forget_on_a_terminal(b"n\n"))[1]
        for typed, arguments in (b"y\n", []), (b"n\n", ["--yes"]):
            await send(client, "POST", "/v1/memories", text=CODE)
            status, shown = await forget_on_a_terminal(b"\n")
            assert status and "This erases 1 memory, for good. Go on?" in shown
            assert await memories(client) == [CODE]
            assert "Erased 1 memory" in (await forget_on_a_terminal(typed, *arguments))[1]
            assert await memories(client) == []
        photo = home / f"workspace/photos/2027-01-04_12-00_{time.time() * 1000:.0f}.jpg"
        photo.parent.mkdir()
        photo.touch()
        assert "This erases 1 photo, for good. Go on?" in (await forget_on_a_terminal(b"\n"))[1]
        assert photo.exists()


@pytest.mark.parametrize("content", [b"", b" \r\n", bytes(64)])
def test_an_empty_privacy_file_means_private(tmp_path, content):
    (tmp_path / "privacy").write_bytes(content)
    assert state.read(tmp_path / "privacy").private_until == math.inf


def test_a_first_write_that_fails_does_not_make_the_next_start_private(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            state.write(tmp_path / "privacy", PrivacyState())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert state.read(tmp_path / "privacy") == PrivacyState()
