"""Notes of a meeting. Most tests stand in for the model, which the last ones run for real."""

import asyncio
import re

import numpy as np
import pytest

from earsight import events
from earsight.modes import notes
from earsight.speech.transcriber import Transcriber
from earsight.storage import spool
from earsight.worker.process import WorkerError
from tests.fakes.interactions import answers
from tests.fakes.live import calls
from tests.support import media
from tests.support.modes import InTheMiddle, as_if_killed, modes_on, start, until_told
from tests.support.shared import recording
from tests.support.storage import recalled, send, traces, use
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

BUDGET = "The budget for Zanzibar is due on Friday."
VENUE = "Priya will book the Marrakesh room."
LUNCH = "Lunch comes at noon."


class Stenographer:
    """Stands in for the model. It knows a sentence only if all of its audio is there."""

    def __init__(self):
        self.takes_s = 0
        self.fails_on = ()

    async def transcribe(self, audio):
        await asyncio.sleep(self.takes_s)
        known = [each for each in (BUDGET, VENUE, LUNCH) if media.holds(audio, media.speech(each))]
        if set(known) & set(self.fails_on):
            raise WorkerError("the worker ended with status -9")
        return " ".join(known) or f"{len(audio) / 32_000:.1f} s of other talk"


@pytest.fixture
def model(monkeypatch):
    model = Stenographer()
    monkeypatch.setattr(Transcriber, "folder", lambda _: "models")
    monkeypatch.setattr(Transcriber, "transcribe", model.transcribe)
    return model


async def talk(wearer, *sentences):
    for sentence in sentences:
        await wearer.say(sentence)
        await asyncio.sleep(2)


async def begin(wearer, *sentences):
    run = await start(wearer, "notes", "planning")
    await asyncio.sleep(1)
    await talk(wearer, *sentences)
    return f"/v1/modes/{run['id']}"


async def meeting(wearer, *sentences):
    """Gives the note's route."""
    await send(wearer, "DELETE", await begin(wearer, *sentences))
    return f"/v1/notes/{(await wearer.get('/v1/notes'))['items'][0]['id']}"


def newest(home):
    return max(home.glob("workspace/notes/*.md"))


def lines(home):
    return re.findall(r"(?m)^- \[\d:\d\d:\d\d\] (.*)", newest(home).read_text())


def audio(home):
    return list(home.glob("spool/*"))


@pytest.mark.usefixtures("model")
class TestInTheMiddle(InTheMiddle):
    mode, kind = "notes", notes.NoteTaking

    async def check_that_it_works(self, wearer, gemini):
        await talk(wearer, BUDGET)
        await self.check_what_was_kept(wearer, None)

    async def check_what_was_kept(self, wearer, home):
        (note,) = (await wearer.get("/v1/notes"))["items"]
        assert (await wearer.get(f"/v1/notes/{note['id']}"))["markdown"].count(BUDGET) == 1


async def test_it_ends_as_a_timed_file_with_no_key_and_nothing_sent(wear, no_key, model, home):
    async with wear() as wearer:
        await talk(wearer, LUNCH)
        route = await begin(wearer, BUDGET)
        await asyncio.sleep(60)
        await wearer.say(VENUE)  # it is stopped on the last word
        await asyncio.sleep(0.3)
        ending = await send(wearer, "DELETE", route)
        await until_told(wearer, "The notes are saved.")
    assert home / "workspace" / ending["file"] == newest(home)
    text = newest(home).read_text()
    assert text.startswith("# planning\n") and lines(home) == [BUDGET, VENUE]
    first, second = (60 * int(m) + int(s) for m, s in re.findall(r"\[0:(\d\d):(\d\d)\]", text))
    assert second - first == pytest.approx(62 + len(media.speech(BUDGET)) / media.RATE, abs=1.1)
    assert (audio(home), wearer.seen(events.Sent)) == ([], [])


async def test_a_slow_host_spools_and_catches_up(quietly, model, home):
    model.takes_s = 30
    async with quietly() as wearer:
        route = await begin(wearer, BUDGET, VENUE, LUNCH)
        assert (len(audio(home)), lines(home)) == (3, [])
        await send(wearer, "DELETE", route)
        assert any("still transcribing" in said for said in wearer.told)
    assert (audio(home), lines(home)) == ([], [BUDGET, VENUE, LUNCH])


async def test_a_kill_in_mid_sentence_loses_under_five_seconds(quietly, model, home, tmp_path):
    from tests.support.wearer import wearing

    model.takes_s = 60
    async with quietly() as wearer:
        await begin(wearer, BUDGET)
        wearer.glasses.sound(np.tile(media.speech("and on and on and on"), 12))
        await asyncio.sleep(9.5)
        as_if_killed(home, killed := tmp_path / "killed")
    model.takes_s = 0
    async with wearing(killed) as wearer:
        await until_told(wearer, "The notes are saved.")
    first, *rest = lines(killed)
    assert first == BUDGET and sum(float(line.split()[0]) for line in rest) > 9.5 - 5
    assert audio(killed) == []


async def test_audio_that_breaks_the_model_leaves_a_mark_and_the_rest(quietly, model, home):
    model.fails_on = [VENUE]
    async with quietly() as wearer:
        await meeting(wearer, BUDGET, VENUE, LUNCH)
    assert lines(home) == [BUDGET, notes.UNCLEAR, LUNCH]


async def test_a_broken_model_is_told_and_its_audio_waits(quietly, model, home):
    model.fails_on = [BUDGET, VENUE, LUNCH]
    async with quietly() as wearer:
        await begin(wearer, BUDGET, VENUE, LUNCH)
        await until_told(wearer, notes.AUDIO_IS_KEPT, 300)
        assert "notes" in await wearer.problems()
        model.fails_on, first = [], newest(home)
        await meeting(wearer)
        assert all(each in first.read_text() for each in (BUDGET, VENUE, LUNCH))
        assert "notes" not in await wearer.problems()


async def test_a_full_disk_ends_it_aloud(quietly, model, home, monkeypatch):
    async with quietly() as wearer:
        await begin(wearer, BUDGET)
        monkeypatch.setattr(spool, "SPARE_BYTES", 10**18)
        await talk(wearer, VENUE)
        await until_told(wearer, "The disk is full")
        assert (await modes_on(wearer), lines(home)) == ([], [BUDGET])


async def test_with_no_model_it_refuses_to_start(quietly):
    async with quietly() as wearer:
        status, body = await wearer.request("POST", "/v1/modes", json={"mode": "notes"})
    assert status == 409 and "speech recognition" in body["error"]["message"]


async def test_what_she_just_said_leaves_out_the_wearers_question(wear, gemini, model):
    results = []

    async def script(turn):
        results.append(await turn.call("just_said", {}))
        await turn.say("That.")

    model.takes_s = 3
    async with wear() as wearer:
        await begin(wearer, BUDGET)
        await asyncio.sleep(30)
        await talk(wearer, VENUE)
        gemini.script.append(script)
        await wearer.ask("What did she just say?")
        await until(lambda: results)
    assert results[0]["output"]["overheard"] == VENUE


async def test_the_device_says_what_she_just_said_with_no_key(quietly, no_key, model):
    async with quietly() as wearer:
        await begin(wearer, VENUE)
        assert (await wearer.type("What did she just say?"))[1]["reply"] == VENUE


async def test_recall_follows_the_file(quietly, gemini, model, home):
    async def found(word):
        return "".join(await recalled(gemini, wearer, word, "transcript"))

    async with quietly("memory.by_meaning=false") as wearer:
        route = await begin(wearer, BUDGET)
        assert BUDGET in await found("Zanzibar")
        await send(wearer, "DELETE", route)
        edited = newest(home).read_text().replace("Zanzibar", "Timbuktu")
        newest(home).write_text(edited, "utf-8-sig", newline="\r\n")
        assert await found("Zanzibar") == ""
        assert "Timbuktu is due" in await found("Timbuktu")
        newest(home).unlink()
        assert await found("Timbuktu") == ""


async def test_a_page_can_edit_and_erase_a_note(quietly, gemini, model, home):
    async with quietly("memory.by_meaning=false") as wearer:
        route = await meeting(wearer, BUDGET)
        note = await wearer.get(route)
        edit = {"markdown": note["markdown"].replace("planning", "Q3"), "version": note["version"]}
        assert (await send(wearer, "PUT", route, **edit))["title"] == "Q3"
        assert (await wearer.request("PUT", route, json=edit))[0] == 409
        assert await recalled(gemini, wearer, "budget", "transcript")
        await use(gemini, wearer, "edit_file", path=note["file"], new="Checked.")
        await send(wearer, "DELETE", route)
        assert (await wearer.request("GET", route))[0] == 404
        assert traces(home, "Zanzibar") == []


async def test_forget_takes_the_last_minutes_and_the_notes_go_on(quietly, gemini, model, home):
    async with quietly("memory.by_meaning=false") as wearer:
        route = await begin(wearer, LUNCH)
        await asyncio.sleep(120)
        await talk(wearer, BUDGET)
        assert await recalled(gemini, wearer, "budget", "transcript")
        await asyncio.sleep(5)
        model.takes_s = 10
        await talk(wearer, VENUE)  # it is being transcribed
        assert "1 transcript" in (await send(wearer, "POST", "/v1/forget", minutes=1))["message"]
        assert audio(home) == traces(home, "Zanzibar") == []
        await asyncio.sleep(5)
        await talk(wearer, LUNCH)
        await send(wearer, "DELETE", route)
    assert lines(home) == [LUNCH, LUNCH]


async def test_forget_ends_a_run_that_it_covers_without_waiting_for_it(quietly, model, home):
    async with quietly() as wearer:
        await begin(wearer, BUDGET)
        model.takes_s = 600
        await talk(wearer, VENUE)
        async with asyncio.timeout(30):
            await send(wearer, "POST", "/v1/forget", minutes=5)
        assert await modes_on(wearer) == audio(home) == traces(home, "Zanzibar") == []
        assert (await wearer.get("/v1/notes"))["items"] == []


async def test_a_summary_is_told_stored_and_forgotten_with_its_lines(quietly, google, model, home):
    google.script.append(answers("A budget.\n\n- [0:00:01] Priya: book the room"))
    async with quietly() as wearer:
        route = await begin(wearer, BUDGET)
        await asyncio.sleep(120)
        await talk(wearer, VENUE)
        await send(wearer, "DELETE", route)
        (note,) = (await wearer.get("/v1/notes"))["items"]
        summarized = await send(wearer, "POST", f"/v1/notes/{note['id']}/summary")
        assert "> A budget." in summarized["markdown"] and lines(home) == [BUDGET, VENUE]
        await until_told(wearer, "goes to Google")
        await send(wearer, "POST", "/v1/forget", minutes=1)
        assert (traces(home, "Priya: book"), lines(home)) == ([], [BUDGET])
    (body,) = (each.request for each in google.created)
    assert body["store"] is False and BUDGET in str(body["input"])


async def test_the_model_must_ask_before_the_text_goes_to_google(quietly, gemini, model, home):
    gemini.interactions.script.append(answers("A budget."))
    async with quietly() as wearer:
        await meeting(wearer, BUDGET)
        gemini.script.append(calls("summarize_notes", {}))
        await wearer.type("Sum that up.")
        await until_told(wearer, "send Google")
        assert gemini.interactions.created == []
        (request,) = (await wearer.get("/v1/approvals"))["items"]
        await send(wearer, "POST", f"/v1/approvals/{request['id']}", approve=True)
        await until(lambda: "> A budget." in newest(home).read_text())


async def test_real_voices_with_the_real_model(wear, recognition, no_key, home):
    clips = [recording(f"media/speech/arctic-{n}.wav") for n in ("aew-a0003", "axb-a0004")]
    async with wear(recognition) as wearer:
        await wearer.ask("Take notes of this meeting.")
        await until(lambda: any(each.on for each in wearer.seen(events.ModeChanged)))
        await talk(wearer, *map(media.read, clips))
        await wearer.ask("Stop taking notes.")
        await until_told(wearer, "The notes are saved.")
    assert "two men shook hands" in lines(home)[0] and "glad to see you again" in lines(home)[1]
