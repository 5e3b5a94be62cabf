"""Only the wearer goes on with a conversation. Recorded people speak to the real model."""

import asyncio
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from earsight import events
from earsight.audio import speaker_id
from earsight.conversation.enrolment import SENTENCES
from earsight.speech.transcriber import Transcriber
from earsight.worker.process import Worker
from tests.fakes.glasses import now
from tests.fakes.live import calls, says
from tests.support import media
from tests.support.modes import start
from tests.support.shared import recording
from tests.support.storage import send
from tests.support.voices import speaker_model, spoken
from tests.support.wearer import addressed, until

pytestmark = pytest.mark.fast_clock

WEARER = "arctic-aew-a0001", "arctic-aew-a0002", "arctic-aew-a0003"
OTHER = "libri-3331-159605-0004"
OWNER = "listen.speakers=owner"


@pytest.fixture
def judging(wear, tmp_path):
    """A daemon with the speaker model, and no other."""
    (tmp_path / "models").mkdir()
    (tmp_path / "models/campplus-1").symlink_to(speaker_model())
    models = "offline.recognition=true", f"offline.models={tmp_path / 'models'}"
    return lambda *assignments: wear(*models, *assignments)


async def begin(wearer, voice=WEARER[0]):
    await wearer.press("tap")
    await asyncio.sleep(0.5)
    await wearer.say(spoken(voice, 3))


async def enrol(wearer, voices=WEARER):
    request = asyncio.create_task(wearer.request("POST", "/v1/voiceprint"))
    for sentence, voice in zip(SENTENCES, voices, strict=True):
        beeps = wearer.earcons.count("listening")
        await until(lambda: wearer.earcons.count("listening") > beeps)  # noqa: B023
        assert wearer.told[-1] == sentence
        await asyncio.sleep(0.6)
        await wearer.say(spoken(voice, 2.5))
    return await request


async def test_a_stranger_is_never_sent_and_the_wearer_is_sent_whole_and_no_later(judging, gemini):
    async with judging("listen.follow_up_s=20") as wearer:
        await begin(wearer)
        await wearer.answered()
        for _ in range(2):
            await wearer.say(spoken(OTHER, 2))
            await asyncio.sleep(1)
        assert (len(gemini.turns), wearer.earcons.count("ignored")) == (1, 1)
        for seconds in 2.2, 1.1, 0.4:
            await wearer.say(follow_up := spoken(WEARER[2], seconds))
            last_word = now()
            await wearer.answered()
            assert media.holds(bytes(gemini.turns[-1].audio), follow_up)
            assert gemini.turns[-1].ended_at - last_word < (0.4 if seconds > 1 else 0.65)
        assert len(gemini.turns) == 4
    assert not any(media.holds(bytes(turn.audio), spoken(OTHER, 1)) for turn in gemini.turns)


async def test_an_answer_goes_on_after_a_stranger_and_stops_for_the_wearer(judging, gemini):
    gemini.script.extend([says("One.", 6), says("Two.", 20)])
    async with judging() as wearer:
        await begin(wearer)
        await wearer.reaches("speaking")
        await asyncio.sleep(1)
        await wearer.say(spoken(OTHER, 3))
        assert await wearer.answered() == "listening"
        assert len(gemini.turns) == 1 and len(wearer.glasses.played) >= 6 * 48_000
        await wearer.say(spoken(WEARER[1], 1.5))
        await wearer.reaches("speaking")
        await asyncio.sleep(1)
        await wearer.say(spoken(WEARER[2], 1.5))
        await until(lambda: len(gemini.turns) == 3, 2)


@pytest.mark.parametrize(("voice", "items"), [(WEARER[2], []), (OTHER, ["tea"])])
async def test_nothing_is_done_while_it_may_be_the_wearer_who_objects(
    judging, gemini, voice, items
):
    gemini.model_delay_s = 1.6
    gemini.script.append(calls("add_to_list", {"list": "shopping", "item": "tea"}))
    async with judging() as wearer:
        await begin(wearer)
        await wearer.reaches("thinking")
        await asyncio.sleep(0.4)
        await wearer.say(spoken(voice, 2))
        await asyncio.sleep(8)
        assert await wearer.items("shopping") == items


async def test_a_check_that_is_late_lets_speech_through(judging, gemini, monkeypatch):
    async with judging() as wearer:
        await begin(wearer)
        await wearer.answered()
        monkeypatch.setattr(Worker, "run", lambda *_: asyncio.sleep(speaker_id.PATIENCE_S + 1))
        await wearer.say(spoken(OTHER, 2))
        await wearer.answered()
    assert media.holds(bytes(gemini.turns[-1].audio), spoken(OTHER, 2))


async def test_only_the_enrolled_voice_wakes_it_until_that_is_deleted(judging, gemini, home):
    wake_word = media.read(recording("media/wake/okay_nabu-1.wav"))
    async with judging(OWNER) as wearer:
        assert "voiceprint enrol" in (await wearer.problems())["owner"]["fix"]
        status, answer = await enrol(wearer, [*WEARER[:2], OTHER])
        assert status == 409 and "more than one voice" in answer["error"]["message"]
        assert await enrol(wearer) == (200, {"enrolled": True, "speakers": "owner"})
        assert "owner" not in await wearer.problems() and not wearer.seen(events.Sent)
    async with judging(OWNER) as wearer:
        await wearer.say(wake_word)
        await asyncio.sleep(2)
        assert (wearer.earcons, gemini.connects) == (["ignored"], [])
        await begin(wearer, OTHER)  # a gesture always works
        await wearer.answered()
        await wearer.reaches("asleep")
        vector = next(iter(await stored(home)))
        assert await send(wearer, "DELETE", "/v1/voiceprint") == {
            "enrolled": False,
            "speakers": "same",
        }
        assert not [f for f in home.rglob("*") if f.is_file() and vector[:64] in f.read_bytes()]
        await wearer.say(wake_word)
        await wearer.reaches("listening", 2)
    assert len(gemini.turns) == 1


async def stored(home):
    with closing(sqlite3.connect(home / "earsight.db")) as database:
        return [vector for (vector,) in database.execute("SELECT vector FROM voiceprint")]


async def test_the_owner_wakes_it_and_asks_in_one_breath(judging, gemini, monkeypatch):
    async with judging(OWNER) as wearer:
        monkeypatch.setattr(f"{__name__}.spoken", lambda text, _: media.speech(text))
        assert (await enrol(wearer, SENTENCES))[0] == 200
        await asyncio.sleep(30)
        await wearer.ask("What is on this label?")
        await wearer.answered()
    assert media.holds(bytes(gemini.turns[-1].audio), media.speech("What is on this label?"))


async def test_notes_mark_the_wearers_lines_and_forget_reaches_the_voiceprint(
    judging, home, monkeypatch
):
    monkeypatch.setattr(Transcriber, "folder", lambda _: "models")
    monkeypatch.setattr(Transcriber, "transcribe", lambda *_: asyncio.sleep(0, "Words."))
    async with judging() as wearer:
        await enrol(wearer)
        run = await start(wearer, "notes", "planning")
        for voice in OTHER, WEARER[1]:
            await asyncio.sleep(2)
            await wearer.say(spoken(voice, 4)[-2 * media.RATE :])
        await asyncio.sleep(2)
        file = (await send(wearer, "DELETE", f"/v1/modes/{run['id']}"))["file"]
        lines = (home / "workspace" / file).read_text().splitlines()[-2:]
        assert [line.partition("] ")[2] for line in lines] == ["Words.", "(wearer) Words."]
        _, erasure = await wearer.request("POST", "/v1/forget", json={"minutes": 10})
        assert "1 voiceprint" in erasure["message"]
        assert not (await wearer.get("/v1/voiceprint"))["enrolled"]


async def test_with_no_model_anyone_is_heard_and_nobody_can_enrol(wear, gemini):
    async with wear(OWNER) as wearer:
        assert "Anyone can wake" in (await wearer.problems())["owner"]["message"]
        assert (await wearer.request("POST", "/v1/voiceprint"))[0] == 409
        await wearer.ask()
        await wearer.answered()
    assert len(gemini.turns) == 1


async def test_the_wake_word_gets_through_in_a_voice_that_was_refused(judging, gemini):
    async with judging("listen.follow_up_s=20") as wearer:
        await begin(wearer, OTHER)
        await wearer.answered()
        run_on = spoken(WEARER[0], 2.5), media.silence(0.2), addressed("What time is it?")
        await wearer.say(np.concatenate(run_on))
        await wearer.answered()
        assert wearer.earcons.count("ignored") == 1
    assert media.holds(bytes(gemini.turns[-1].audio), media.speech("What time is it?"))
    assert not media.holds(bytes(gemini.turns[-1].audio), spoken(WEARER[0], 2))
