"""What holds for every mode, shown with one that a plugin could have added."""

import asyncio
from importlib import metadata

import pytest

from earsight import events, plugins
from earsight.modes import Ending, Mode, manager
from tests.fakes.live import calls
from tests.support import media
from tests.support.modes import InTheMiddle, modes_on, start, until_told
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

STARTING = "I am recording what is said from now on."


class Recorder(Mode):
    request = "record"
    stopped = "I have stopped recording."
    captures = "audio"
    billed = True
    frames = []  # noqa: RUF012

    async def prepare(self, about):
        return STARTING

    async def run(self, run):
        if run.about == "a bug":
            raise KeyError
        await run.save(kept="something")
        with self.host.audio.subscribe() as frames:
            async for frame in frames:
                self.frames.append(frame)

    async def finish(self, run):
        return Ending(f"I kept {run.state.get('kept')}.", {"file": "recording"})


class Filmer(Recorder):
    captures = "camera"


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    """`notes` lends its name, so that its sentences start the recorder."""
    real, classes = (
        plugins._entry_points,
        {"notes": "Recorder", "film": "Filmer", "bad": "STARTING"},
    )
    ours = [("demo", metadata.EntryPoint(n, f"{__name__}:{c}", "")) for n, c in classes.items()]

    def entry_points(group):
        others = [each for each in real(group) if each[1].name not in classes]
        return others + ours if group == "earsight.modes" else others

    monkeypatch.setattr(plugins, "_entry_points", entry_points)
    monkeypatch.setattr(Recorder, "frames", [])


class TestAPlugin(InTheMiddle):
    mode, kind = "notes", Recorder

    async def check_that_it_works(self, wearer, gemini):
        await wearer.say(words := media.speech("The budget is approved."))
        await asyncio.sleep(1)
        assert media.holds(b"".join(frame.pcm for frame in Recorder.frames[-150:]), words)

    async def check_what_was_kept(self, wearer, home):
        await until_told(wearer, "I kept something.")


async def test_capture_begins_only_after_the_announcement_and_ends_at_the_limit(quietly):
    async with quietly() as wearer:
        run = await start(wearer, "notes", minutes=7)
        assert (await wearer.get("/v1/modes"))["items"][0]["id"] == run["id"]
        assert (await wearer.request("POST", "/v1/modes", json={"mode": "notes"}))[0] == 400
        began, pcm = wearer.glasses.writes[-1]
        await until_told(wearer, f"{manager.TIME_IS_UP} {Recorder.stopped}", 500)
        assert wearer.told[0] == STARTING
        assert Recorder.frames[0].at > began + len(pcm) / 48_000 - 0.3  # a read covers 0.26 s
        assert Recorder.frames[-1].at - began < 7 * 60
        assert wearer.earcons.count("capturing") == 2
        assert list(await wearer.problems()) == ["plugin.modes.bad"]


async def test_no_capture_begins_if_the_wearer_cannot_be_told(quietly):
    async with quietly() as wearer:
        await wearer.request("POST", "/v1/modes", json={"mode": "notes"})
        for times in 1, 2:
            await until(lambda times=times: wearer.told.count(STARTING) == times)
            await wearer.press("tap")
        await until_told(wearer, manager.UNANNOUNCED)
        assert not Recorder.frames and not await modes_on(wearer)
        assert "mode.notes" in await wearer.problems()


@pytest.mark.parametrize(("gesture", "on"), [("tap", []), ("double_tap", ["notes"])])
async def test_a_model_that_starts_capture_on_its_own_must_ask(wear, gemini, gesture, on):
    gemini.script.append(calls("start_mode", {"mode": "notes"}))
    async with wear() as wearer:
        await wearer.type("What does this sign say?")
        await until_told(wearer, "May I record")
        await asyncio.sleep(8)
        assert not await modes_on(wearer)
        await wearer.press(gesture)
        await asyncio.sleep(15)
        assert await modes_on(wearer) == on and bool(Recorder.frames) == bool(on)
        assert len(gemini.turns) == 1


async def test_a_spoken_request_that_the_device_hears_too_needs_no_asking(
    wear, gemini, recognition
):
    gemini.script.append(calls("start_mode", {"mode": "notes"}))
    async with wear(recognition) as wearer:
        await wearer.ask("Take notes of this meeting.")
        await until(lambda: Recorder.frames)
        await wearer.say("Let us begin with the budget.")
        await asyncio.sleep(3)
        assert wearer.told == [STARTING] and len(gemini.turns) == 1


async def test_it_starts_and_stops_by_commands_with_no_key(wear, no_key, monkeypatch):
    monkeypatch.setattr(Recorder, "billed", False)
    async with wear() as wearer:
        await wearer.type("Take notes of this lecture for ten minutes")
        await until(lambda: Recorder.frames)
        assert (await wearer.get("/v1/modes"))["items"][0]["about"] == "lecture"
        assert (await wearer.type("Stop watching"))[1]["reply"] == "That is not on."
        await wearer.type("Stop taking notes")
        await until_told(wearer, "I kept something.")
        assert wearer.told == [STARTING, Recorder.stopped, "I kept something."]


async def test_stopping_gives_what_it_left_and_forgetting_ends_it(quietly):
    async with quietly() as wearer:
        path = f"/v1/modes/{(await start(wearer, 'notes'))['id']}"
        assert await wearer.request("DELETE", path) == (200, {"file": "recording"})
        assert (await wearer.request("DELETE", path))[0] == 404
        await start(wearer, "notes")
        await wearer.request("POST", "/v1/forget", json={"minutes": 5})
        assert not await modes_on(wearer)


async def test_what_is_refused(quietly):
    async with quietly("tools.look.policy=deny") as wearer:
        for body, reason in (
            ({"mode": "film"}, "forbid the camera"),
            ({"mode": "dance"}, "The modes are"),
            ({"mode": "notes", "minutes": 61}, "at most 60 minutes"),
        ):
            _, answer = await wearer.request("POST", "/v1/modes", json=body)
            assert reason in answer["error"]["message"]
        assert not wearer.seen(events.ModeChanged)


async def test_a_mode_that_breaks_says_so_and_harms_nothing(quietly):
    async with quietly() as wearer:
        await start(wearer, "notes", "a bug")
        await until_told(wearer, manager.BROKE)
        assert "mode.notes" in await wearer.problems()
        await start(wearer, "notes")
        assert "mode.notes" not in await wearer.problems()


async def test_its_bugs_hold_up_no_question_and_no_erasure(quietly, monkeypatch):
    for method in "context", "forget":
        monkeypatch.setattr(Recorder, method, lambda *_: 1 / 0)
    async with quietly() as wearer:
        await start(wearer, "notes")
        assert (await wearer.type("Hello?"))[0] == 200
        await until_told(wearer, manager.BROKE)
        _, erasure = await wearer.request("POST", "/v1/forget", json={"minutes": 5})
        assert erasure["erased"]["turns"] == 1
