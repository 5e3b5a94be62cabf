"""Every question ends in an answer, or in a sound and a reason."""

import asyncio
import logging
import sys

import pytest

from earsight import events
from tests.fakes import live_rules as rules
from tests.fakes.glasses import now
from tests.fakes.live import DEFAULT_REPLY, KEY, says
from tests.support import media
from tests.support.faults import FAULTS, survives
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock

QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize("fault", FAULTS)
async def test_nothing_is_lost_to(wear, gemini, home, fault):
    assert await survives(fault, gemini, home) == []


async def go_away(session):
    await session.send({"goAway": {"timeLeft": "50s"}})


async def drop(session):
    await session.close()


@pytest.mark.parametrize("fault", [go_away, drop])
async def test_between_turns_it_resumes_without_a_sound(wear, gemini, fault):
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        played, handle = wearer.glasses.played, list(gemini.handles)[-1]
        await fault(gemini.session)
        await asyncio.sleep(2)
        assert [session.handle for session in gemini.sessions] == [None, handle]
        assert (wearer.glasses.played, len(gemini.turns)) == (played, 1)
        await wearer.say("And another thing.")
        await wearer.answered()
        assert await wearer.problems() == {}
    assert gemini.turns[1].session is gemini.sessions[1]


async def test_go_away_in_a_reply_waits_for_its_end(wear, gemini):
    async def script(turn):
        await go_away(turn.session)
        await turn.say("A long story.", 4)

    gemini.script.append(script)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await until(lambda: len(gemini.sessions) == 2, 2)
    assert (wearer.heard("A long story.", 4), len(gemini.turns)) == (1, 1)


async def test_turns_after_the_last_handle_are_told_again_on_a_resume(wear, gemini):
    async def without_a_handle(turn):
        turn.transcript = "My locker is 4417."
        await turn.speak("Noted.")
        await turn.end()

    gemini.script.extend([says("Hello."), without_a_handle])
    async with wear() as wearer:
        await wearer.ask()
        for _ in range(2):
            await wearer.answered()
            await drop(gemini.session)
            await asyncio.sleep(1)
            await wearer.say("And another thing.")
        await wearer.answered()
    last = gemini.turns[2]
    assert "4417" in last.session.instruction + "".join(last.notes)


async def test_a_poisoned_handle_gives_way_to_the_recap(wear, gemini):
    async def dies_if_resumed(turn):
        await (drop(turn.session) if turn.session.handle else turn.say("Fresh."))

    gemini.script.append(says("Hello."))
    gemini.otherwise = dies_if_resumed
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await drop(gemini.session)
        await wearer.say("And another thing.")
        await wearer.answered()
    assert [bool(session.handle) for session in gemini.sessions] == [False, True, False]
    assert "Hello." in gemini.session.instruction
    assert wearer.heard("Fresh.") == 1


async def test_a_server_that_keeps_hanging_up_is_not_hammered(wear, gemini):
    async with wear("listen.follow_up_s=30") as wearer:
        await wearer.ask()
        await wearer.answered()
        for _ in range(20):
            await drop(gemini.session)
            await asyncio.sleep(0.5)
    assert len(gemini.connects) == 4


async def test_handles_are_not_progress(wear, gemini):
    async def only_handles(turn):
        while True:
            await turn.session.checkpoint()
            await asyncio.sleep(1)

    gemini.script.append(only_handles)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    stalled, fresh = gemini.turns
    assert 8.25 <= fresh.ended_at - stalled.ended_at < 8.85
    assert fresh.audio.startswith(stalled.audio)
    assert (fresh.frames, fresh.session.handle) == (stalled.frames, None)
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_second_stall_is_explained(wear, gemini):
    gemini.otherwise = lambda turn: asyncio.sleep(100)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        assert "gemini" in await wearer.problems()
    assert (len(gemini.turns), wearer.told) == (2, ["Gemini stopped responding."])


@pytest.mark.parametrize("generated", [False, True])
async def test_a_drop_in_a_reply_asks_again_unless_all_of_it_had_come(wear, gemini, generated):
    async def script(turn):
        await turn.speak("A long story.", 4)
        await turn.content(generationComplete=generated)
        await drop(turn.session)

    gemini.script.append(script)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    heard = (wearer.heard("A long story.", 4), wearer.heard(DEFAULT_REPLY))
    assert heard == ((1, 0) if generated else (0, 1))


async def test_a_missing_turn_complete_costs_nothing(wear, gemini):
    async def script(turn):
        await turn.speak("Milk.")
        await turn.content(generationComplete=True)

    gemini.script.append(script)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await wearer.say("And another thing.")
        await wearer.answered()
    assert (wearer.heard("Milk."), wearer.heard(DEFAULT_REPLY), len(gemini.turns)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("setting", "cause", "fix"),
    [
        ("gemini.model=gemini-0", "model", "gemini.model"),
        ("gemini.voice=alloy", "voice", "gemini.voice"),
        ("log_level=info", "API key", "GEMINI_API_KEY"),
    ],
)
async def test_what_only_the_user_can_fix_is_not_retried(wear, gemini, setting, cause, fix):
    gemini.key = "another" if cause == "API key" else KEY
    async with wear(setting) as wearer:
        await wearer.ask()
        await wearer.answered()
        await asyncio.sleep(30)
        assert fix in (await wearer.problems())["gemini"]["fix"]
    (told,) = wearer.told
    assert cause in told
    assert len(gemini.connects) == 1
    gemini.refusals.pop()


async def test_an_empty_quota_is_explained_once_and_clears(wear, gemini):
    gemini.on_setup.extend([lambda ws: ws.close(1011, QUOTA)] * 4)  # with and without Search
    async with wear() as wearer:
        for remains in (True, True, False):
            await wearer.ask()
            await wearer.answered()
            assert ("gemini" in await wearer.problems()) == remains
    assert wearer.told == ["The Gemini quota is used up.", "Gemini is still unavailable."]
    assert (len(gemini.connects), wearer.heard(DEFAULT_REPLY)) == (5, 1)


async def test_a_rejection_that_server_turns_do_not_cure_changes_nothing(wear, gemini):
    gemini.on_setup.extend([lambda ws: ws.close(1007, rules.INVALID)] * 3)
    async with wear() as wearer:
        assert (await wearer.type("One."))[0] == 503
        assert (await wearer.type("Two."))[0] == 200
        assert await wearer.problems() == {}
    assert gemini.session.manual


async def test_no_key_is_in_the_status_from_the_start(wear, gemini, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    async with wear() as wearer:
        assert "GEMINI_API_KEY" in (await wearer.problems())["gemini"]["fix"]
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
    assert wearer.told[0].startswith("I have no Gemini API key.")
    assert ["Google AI Studio" in told for told in wearer.told] == [True, False]


@pytest.mark.parametrize("hangs", [False, True])
async def test_no_network_is_heard_of_within_three_seconds(wear, gemini, hangs):
    if hangs:
        gemini.on_setup.extend([lambda ws: ws.wait_closed()] * 9)
    else:
        gemini.refuse_connections()
    async with wear() as wearer:
        await wearer.ask()
        last_word = now()
        assert await wearer.answered() == "asleep"
        assert "network" in (await wearer.problems())["gemini"]["fix"]
    assert wearer.told[0].startswith("I can't reach Gemini")
    assert "error" in wearer.earcons
    assert wearer.when(events.Transcript("device", wearer.told[0])) - last_word < 2.5


async def test_vertex_works_through_the_sdks_own_settings(wear, gemini, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    assert "LlmBidiService" in gemini.session.ws.request.path
    assert media.holds(gemini.turns[0].audio, media.speech(QUESTION))
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_model_that_vertex_lacks_is_named(wear, gemini, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    async with wear("gemini.model=gemini-0") as wearer:
        assert "gemini.model" in (await wearer.type("Hello."))[1]["error"]["message"]
    assert len(gemini.connects) == 1
    gemini.refusals.pop()


def token_command(code):
    return f'gemini.token_command={sys.executable} -c "{code}"'


async def test_each_connection_gets_a_fresh_ephemeral_token(wear, gemini, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    gemini.script.append(lambda turn: drop(turn.session))
    command = token_command("import uuid; print(f'auth_tokens/{uuid.uuid4()}')")
    async with wear(command) as wearer:
        assert (await wearer.type("Hello."))[1]["reply"] == DEFAULT_REPLY
        assert "uuid" not in str(await wearer.get("/v1/config"))
    assert len(gemini.spent_tokens) == 2


async def test_a_token_command_that_prints_no_token_is_named(wear, gemini):
    async with wear("gemini.token_command=echo secret-junk") as wearer:
        message = (await wearer.type("Hello."))[1]["error"]["message"]
    assert "gemini.token_command" in message
    assert "secret" not in message
    assert gemini.connects == []


async def test_keys_and_handles_stay_out_of_the_log(wear, gemini, caplog):
    async def leaks(turn):
        await turn.session.send('{"sessionResumptionUpdate": {"newHandle": "secret-handle-9"')
        await turn.session.close(1011, f"No {turn.session.handle} for {KEY}")

    gemini.script.extend([says("Hello."), leaks])
    caplog.set_level(logging.DEBUG, "earsight")
    async with wear() as wearer:
        await wearer.type("One.")
        await drop(gemini.session)
        await wearer.type("Two.")
    assert "Gemini said: 'No " in caplog.text
    assert "secret" not in caplog.text + str(wearer.events)


async def test_a_try_with_server_turns_that_is_stopped_changes_nothing(wear, gemini):
    gemini.on_setup.extend([lambda ws: ws.close(1007, rules.INVALID)] * 2)
    async with wear() as wearer:
        typing = asyncio.create_task(wearer.type("One."))
        await until(lambda: gemini.turns)
        await wearer.press("tap")
        await typing
        await wearer.type("Two.")
    assert [session.manual for session in gemini.sessions] == [False, True]
