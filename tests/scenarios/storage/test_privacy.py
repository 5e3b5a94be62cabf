import asyncio
import math
from contextlib import asynccontextmanager
from datetime import datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight import events
from earsight.config.load import load_settings
from earsight.config.settings import PrivacySettings
from earsight.devices.peripherals import Inputs
from earsight.privacy.mode import PrivateMode
from earsight.privacy.state import PrivacyState
from earsight.privacy.tools import privacy_tools
from earsight.problems import Problems, StartupError
from earsight_drivers.types import Parts
from tests.fakes.glasses import Glasses, now
from tests.fakes.interactions import answers, error, makes, uses
from tests.fakes.live import calls
from tests.support import media
from tests.support.storage import chat, heard, memories, recalled, send, traces, use
from tests.support.wearer import until

fast = pytest.mark.fast_clock


class Watched(Glasses):
    """Glasses that note each read of the microphone, and how many links are open."""

    def __init__(self):
        super().__init__()
        self.reads, self.links = [], 0

    async def read(self, seconds):
        self.reads.append(now())
        return await super().read(seconds)


class WithOwnMicrophone(Watched):
    @property
    def parts(self):
        glasses = self

        class Microphone:
            @asynccontextmanager
            async def connect(self):
                glasses.links += 1
                try:
                    yield Parts(mic=glasses)
                finally:
                    glasses.links -= 1

        return super().parts | {"mic": Microphone()}


async def private(wearer, on=True, **more):
    return await send(wearer, "PUT", "/v1/privacy", private=on, **more)


@fast
async def test_privacy_stops_capture_and_nothing_of_it_is_heard_afterwards(wear, gemini, wall):
    gemini.script.append(calls("go_private", {"minutes": 60}))
    async with wear("camera.always=true", glasses=Watched()) as wearer:
        await wearer.ask()
        await until(lambda: wearer.told)
        await asyncio.sleep(5)
        began, sent = now() - 4.5, gemini.bytes_received
        await wearer.ask("Tell me the secret.")
        assert (wearer.told, wearer.state) == (["Private for 1 hour."], "private")
        assert max(wearer.glasses.reads + wearer.glasses.captures) < began
        assert (await wearer.type("Hello?"))[0] == 409 and not gemini.connected

        await wearer.press("double_tap")
        await asyncio.sleep(10)
        assert (wearer.state, gemini.bytes_received) == ("asleep", sent)
        assert "error" in await use(gemini, wearer, "look", seconds_ago=22)
        await wearer.ask()
        await until(lambda: wearer.heard("Here you are."))
        assert await wearer.problems() == {}


@fast
async def test_it_outlives_a_restart_before_any_capture_and_ends_on_time(quietly, wall):
    async with quietly(glasses=WithOwnMicrophone()) as wearer:
        assert wearer.glasses.links == 1
        assert (await private(wearer, minutes=30))["until"][11:16] == "12:30"
        await asyncio.sleep(1)
        assert wearer.glasses.links == 0
    async with quietly("camera.always=true", glasses=WithOwnMicrophone()) as wearer:
        glasses = wearer.glasses
        assert (await wearer.get("/v1/status"))["state"] == "private"
        assert (glasses.links, glasses.reads, glasses.captures) == (0, [], [])
        wall.skip(minutes=29)
        await until(lambda: glasses.reads and glasses.captures, 130)
        await until(lambda: wearer.told == ["Privacy is over."])


@fast
async def test_only_alarms_are_heard_and_no_task_can_look_or_shorten_it(quietly, gemini):
    google = gemini.interactions
    google.script.extend([uses("go_private", minutes=0.1), uses("look"), answers("Found it.")])
    async with quietly() as wearer:
        await use(gemini, wearer, "set_timer", seconds=20, label="tea")
        await send(wearer, "POST", "/v1/tasks", request="Find it")
        await private(wearer)
        await asyncio.sleep(70)
        assert await wearer.get("/v1/privacy") == {"private": True, "until": None}
        assert "alarm" in wearer.earcons and "off, for privacy" in str(google.created[2].request)
        assert len(gemini.turns) == 1 and not any("Task" in text for text in wearer.told)
        await private(wearer, False)
        await until(lambda: len(gemini.turns) == 2)


@fast
async def test_quiet_hours_come_and_go_in_silence_and_can_be_waived_once(quietly, wall):
    hours = 'privacy.quiet_hours=["12:01-07:00"]'
    async with quietly(hours) as wearer:
        assert wearer.state == "asleep"
        await wearer.reaches("private", 70)
        wall.skip(hours=19)
        await wearer.reaches("asleep", 70)
        assert wearer.told == []
        wall.skip(hours=6)
        await wearer.reaches("private", 70)
        await wearer.press("double_tap")
    async with quietly(hours) as wearer:
        assert not (await wearer.get("/v1/privacy"))["private"]
        wall.skip(days=1)
        await wearer.reaches("private", 70)


@fast
async def test_a_marker_that_cannot_be_read_means_private(quietly, home):
    home.mkdir()
    (home / "privacy").write_bytes(b"\xff\xfe garbage")
    async with quietly(glasses=Watched()) as wearer:
        assert (await wearer.get("/v1/privacy"))["private"] and wearer.glasses.reads == []
        for wrong in {"private": True, "minutes": 0}, {"private": False, "minutes": 5}, {}:
            assert (await wearer.request("PUT", "/v1/privacy", json=wrong))[0] == 400


@pytest.mark.parametrize("hours", ["22:00", "25:00-07:00", "night", "07:00-07:00"])
def test_wrong_quiet_hours_are_refused_by_name(tmp_path, hours):
    with pytest.raises(StartupError, match=r"privacy\.quiet_hours"):
        load_settings(tmp_path / "none", [f'privacy.quiet_hours=["{hours}"]'], required=False)


MINUTE = st.integers(0, 1439)


@given(st.lists(st.tuples(MINUTE, MINUTE).filter(lambda s: s[0] != s[1]), max_size=3), MINUTE)
def test_it_is_quiet_just_when_the_clock_is_within_a_span(spans, minute):
    hours = ["-".join(f"{m // 60}:{m % 60:02}" for m in span) for span in spans]
    moment = datetime(2027, 1, 15, *divmod(minute, 60)).timestamp()
    within = any((minute - start) % 1440 < (end - start) % 1440 for start, end in spans)
    assert (PrivacyState().ends_at(moment, hours) is not None) == within
    assert PrivacyState().changes_at(moment, hours) > moment
    assert PrivacyState(math.inf).ended(moment, hours).ends_at(moment, hours) is None


@fast
async def test_forgetting_erases_every_copy_and_says_what_had_left(quietly, gemini, home, wall):
    google = gemini.interactions
    google.script.extend(
        [answers("Secretdelta."), makes("image/png", b"Secretecho"), answers("Late", seconds=999)]
    )
    async with quietly("history.pictures=true") as wearer:
        await use(gemini, wearer, "remember", asked="Earlier.", text="Keepsake stays")
        await asyncio.sleep(10)
        wall.skip(minutes=20)
        before = len(gemini.pictures)
        await use(gemini, wearer, "remember", asked="Secretalfa?", text="Secretbravo is here")
        await use(gemini, wearer, "add_to_list", list="notes", item="Secretcharlie")
        await wearer.type("Secretgolf?", look=True)
        for kind in "think", "image", "think":
            await send(wearer, "POST", "/v1/tasks", request="Secretfoxtrot", kind=kind)
        await asyncio.sleep(40)
        assert {"earsight.db-wal", "image.png"} <= set(traces(home, "Secretxx"))
        pictures = len(gemini.pictures) - before

        erasure = await send(wearer, "POST", "/v1/forget", minutes=10)
        assert traces(home, "Secretxx") == []
        assert (google.held, erasure["left_at_google"]) == ({}, 0) and google.created[2].cancelled
        assert {"memories": 1, "list_items": 1, "tasks": 3}.items() <= erasure["erased"].items()
        assert f"Already sent to Google: {pictures} picture" in erasure["message"]
        assert (await heard(wearer), await memories(wearer)) == (["Earlier."], ["Keepsake stays"])
        assert await recalled(gemini, wearer, "keepsake") == ["Keepsake stays"]
        assert "Secret" not in gemini.session.instruction and not gemini.session.handle
        assert (await wearer.get("/v1/tasks"))["items"] == []


@fast
async def test_what_google_would_not_delete_is_admitted_and_tried_after_a_restart(quietly, gemini):
    google = gemini.interactions
    google.script.append(answers("Done."))
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks", request="Find it")
        await asyncio.sleep(10)
        google.trouble["delete"].extend(error(503, "service_unavailable") for _ in range(9))
        erasure = await send(wearer, "POST", "/v1/forget", minutes=10)
        assert erasure["left_at_google"] == 1 and "keep trying" in erasure["message"]
    google.trouble.clear()
    async with quietly():
        await until(lambda: not google.held)


@fast
async def test_the_model_cannot_erase_unless_the_wearer_approves(quietly, gemini, home):
    async with quietly() as wearer:
        await chat(gemini, wearer, "Secretalfa?", "Yes.")
        await use(gemini, wearer, "forget", minutes=10)
        await asyncio.sleep(130)
        assert "Secretalfa?" in await heard(wearer)
        await use(gemini, wearer, "forget", minutes=10)
        await wearer.reaches("confirming")
        await asyncio.sleep(12)
        assert "erase for good" in wearer.told[-1] and "10 minutes" in wearer.told[-1]
        assert all(kept in wearer.told[-1] for kept in ("photos", "transcripts", "voiceprint"))
        await wearer.press("double_tap")
        await until(lambda: "Already sent" in (gemini.turns[-1].text or ""))
        assert traces(home, "Secretalfa") == []


@fast
async def test_what_was_under_way_or_unsaid_is_forgotten_too(quietly, gemini, home):
    async def script(turn):
        await turn.call("remember", {"text": "Secretbravo"})
        await turn.say("A long reply.", 6)

    gemini.script.append(script)
    async with quietly("camera.always=true") as wearer:
        wearer.glasses.view = media.picture("EXIT")
        await asyncio.sleep(10)
        asking = asyncio.create_task(wearer.type("Secretalfa?", speak=True))
        await wearer.reaches("speaking")
        await send(wearer, "POST", "/v1/forget", minutes=10)
        await asking
        await asyncio.sleep(5)
        assert wearer.told == [] and wearer.seen(events.Forgotten)
        assert traces(home, "Secretxx") == []
        assert "error" in await use(gemini, wearer, "look", seconds_ago=20)
        assert "Secret" not in gemini.session.instruction


@fast
async def test_a_result_that_waits_to_be_told_is_forgotten_but_an_older_task_is_not(
    quietly, gemini, wall
):
    gemini.interactions.script.append(work := answers("Older news.", seconds=10**6))
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        await send(wearer, "POST", "/v1/tasks", request="Find it")
        await asyncio.sleep(1)
        wall.skip(minutes=20)
        await use(gemini, wearer, "add_to_list", list="notes", item="Secretalfa")
        await private(wearer)  # which holds back both results
        (request,) = (await wearer.get("/v1/approvals"))["items"]
        await send(wearer, "POST", f"/v1/approvals/{request['id']}", approve=True)
        work.seconds = 0
        await asyncio.sleep(15)
        await send(wearer, "POST", "/v1/forget", minutes=10)
        asked, said = len(gemini.turns), len(wearer.words)
        await private(wearer, False)
        await asyncio.sleep(20)
        (relay,) = gemini.turns[asked:]
    assert "Older news." in relay.text and "Secret" not in str(wearer.words[said:])


@fast
async def test_erased_tasks_leave_no_announcement_and_no_problem(quietly, gemini):
    google = gemini.interactions
    google.script.append(answers("Secretalfa."))
    async with quietly() as wearer:
        await private(wearer)
        await send(wearer, "POST", "/v1/tasks", request="Ends")
        await asyncio.sleep(10)
        google.trouble["create"].append(error(429, "quota_exceeded"))
        await send(wearer, "POST", "/v1/tasks", request="Waits")
        await asyncio.sleep(2)
        assert "tasks" in await wearer.problems()
        await send(wearer, "POST", "/v1/forget", minutes=10)
        await private(wearer, False)
        await asyncio.sleep(10)
        assert (gemini.turns, wearer.told[1:]) == ([], ["Privacy is over."])
        assert await wearer.problems() == {}


async def test_the_model_can_lengthen_privacy_but_not_shorten_it(tmp_path, wall):
    """Its call can arrive just after the wearer has gone private."""
    conversation = SimpleNamespace(set_private=lambda *_: None)
    mode = PrivateMode(
        PrivacySettings(),
        tmp_path / "privacy",
        conversation,
        [],
        Problems(events.Bus()),
        Inputs().how_to,
    )
    go_private, _ = privacy_tools(mode, None, None)
    await mode.begin(60)
    told = [await go_private.intend({"minutes": minutes}).plan.run() for minutes in (1, 120)]
    assert told == ["Private for 1 hour.", "Private for 2 hours."]


@fast
async def test_a_call_that_is_under_way_is_stopped_and_leaves_no_words(quietly, gemini, home):
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        await use(gemini, wearer, "add_to_list", list="notes", item="Secretalfa")
        await send(wearer, "POST", "/v1/forget", minutes=10)
        await asyncio.sleep(1)
        assert (await wearer.get("/v1/approvals"))["items"] == []
        await asyncio.sleep(130)
    assert traces(home, "Secretxx") == []


@fast
async def test_a_question_under_way_stores_nothing_afterwards(quietly, gemini, home):
    async def remembers_late(turn):
        await asyncio.sleep(3)
        await turn.call("remember", {"text": "Secretbravo"})
        await turn.say("Secretcharlie.")

    gemini.script.append(remembers_late)
    async with quietly() as wearer:
        asking = [asyncio.create_task(wearer.type(f"Secret{n}?")) for n in ("alfa", "delta")]
        await until(lambda: gemini.turns)
        await asyncio.sleep(0.5)
        await send(wearer, "POST", "/v1/forget", minutes=10)
        for status, body in await asyncio.gather(*asking):
            assert status == 503 and "erasure" in body["error"]["message"]
        await asyncio.sleep(10)
        assert (await memories(wearer), traces(home, "Secretxx")) == ([], [])
        await chat(gemini, wearer, "And now?", "Nothing.")
        assert "Secret" not in gemini.session.instruction


@fast
async def test_the_question_that_asks_to_forget_gets_its_answer(quietly, gemini):
    async with quietly("tools.forget.policy=allow") as wearer:
        assert "Erased" in (await use(gemini, wearer, "forget", minutes=10))["output"]
