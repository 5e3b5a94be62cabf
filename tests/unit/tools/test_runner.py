import asyncio
import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.events import TextShown, ToolCalled
from earsight.problems import StartupError
from earsight.toolkit import Effect, tool
from earsight.types import Call, Image, ToolError
from tests.support.fast_clock import FastClockLoop
from tests.support.tools import running

pytestmark = pytest.mark.fast_clock

ALLOWED = {"post": {"policy": "allow"}}


class Mail:
    def __init__(self, takes_s=0):
        self.takes_s = takes_s
        self.begun = []
        self.sent = []
        self.tools = [tool(self.post, Effect.OUTSIDE)]

    async def post(self, letter: str) -> str:
        """Post a letter."""
        self.begun.append(letter)
        await asyncio.sleep(self.takes_s)
        self.sent.append(letter)
        return f"Posted {letter}."


def post(id, letter="hello"):
    return Call(id, "post", {"letter": letter})


async def test_an_effect_happens_once_for_a_question_and_again_for_the_next(tmp_path):
    async with running(tmp_path) as rig:
        results = await asyncio.gather(
            rig.call("add_to_list", "q1", list="notes", item="milk"),
            rig.call("add_to_list", "q1", list=" Notes", item="MILK "),
        )
        results.append(await rig.call("add_to_list", "q1", item="milk", list="notes"))
        assert results[0] == results[1] == results[2]
        assert await rig.items("notes") == ["milk"]
        await rig.call("add_to_list", "q2", list="notes", item="milk")
        assert await rig.items("notes") == ["milk", "milk"]
        assert await rig.outcomes() == ["done", "repeat", "repeat", "done"]
        (line,) = rig.runner.effects("q1")
        assert "Added milk" in line
    async with running(tmp_path) as rig:
        assert await rig.call("add_to_list", "q1", list="notes", item="milk") == results[0]
        assert await rig.items("notes") == ["milk", "milk"]


async def test_a_change_that_was_answered_is_never_in_doubt_whatever_is_lost_next(tmp_path):
    crash = "CREATE TEMP TRIGGER crash BEFORE UPDATE ON calls BEGIN SELECT RAISE(ABORT, ''); END"
    async with running(tmp_path) as rig:
        await rig.store.execute(crash)
        first = await rig.call("add_to_list", "q", list="notes", item="milk")
    async with running(tmp_path) as rig:
        told = (await rig.wearer.hears()).text
        assert told == "Add to list is done. Added milk to the notes list."
        assert await rig.call("add_to_list", "q", list="notes", item="milk") == first
        assert await rig.items("notes") == ["milk"]


async def test_an_effect_is_synced_to_the_disk(tmp_path):
    async with running(tmp_path, more=Mail().tools, tools=ALLOWED) as rig:
        statements = []
        await rig.store.transact(lambda db: db.set_trace_callback(statements.append))

        async def syncs_of_writes(tool, **arguments):
            statements.clear()
            await rig.call(tool, **arguments)
            await asyncio.sleep(1)
            transactions = " ".join(statements).split("PRAGMA synchronous = ")
            return [each.startswith("FULL") for each in transactions if "INTO calls" in each]

        assert await syncs_of_writes("add_to_list", list="notes", item="b") == [False, True]
        assert await syncs_of_writes("post", letter="a") == [True, True]


async def test_the_order_of_an_objects_keys_makes_no_new_call(tmp_path):
    done = []

    async def note(fields: dict) -> str:
        """Note."""
        done.append(fields)
        return "Noted."

    async with running(tmp_path, more=[tool(note, Effect.LOCAL)]) as rig:
        for fields in {"a": [{"b": 1, "c": 2}]}, {"a": [{"c": 2, "b": 1}]}, {"a": []}:
            await rig.call("note", "q", fields=fields)
        assert len(done) == 2


async def test_paths_are_exact_and_reads_are_fresh(tmp_path):
    async with running(tmp_path) as rig:
        listings = []
        for path in "a", "A":
            await rig.call("write_file", "q", path=path, content="")
            listings.append((await rig.call("read_file", "q", path=".")).response["output"])
        assert listings == ["a", "A\na"]
        assert len(rig.runner.effects("q")) == 2


async def test_a_call_that_changed_nothing_can_be_tried_again(tmp_path):
    async with running(tmp_path) as rig:
        assert "may work" in (await rig.call("delete_file", "q", path="a")).response["error"]
        await rig.call("write_file", "q", path="a", content="x")
        assert "output" in (await rig.call("delete_file", "q", path="a")).response


async def test_a_slow_call_is_pending_after_two_seconds_and_then_announced(tmp_path):
    mail = Mail(takes_s=30)
    async with running(tmp_path, more=mail.tools, tools=ALLOWED) as rig:
        began = asyncio.get_running_loop().time()
        assert (await rig.runner.call(post("1"), "q")).pending
        assert asyncio.get_running_loop().time() - began == pytest.approx(2, abs=0.01)
        assert (await rig.runner.call(post("2"), "q")).pending
        assert "running" in rig.runner.effects("q")[0]
        announced = await rig.wearer.hears()
        assert (announced.text, announced.question) == ("Post is done. Posted hello.", "q")
        assert "Posted hello." in announced.detail
        assert (await rig.runner.call(post("3"), "q")).response == {"output": "Posted hello."}
        assert mail.sent == ["hello"]


async def test_the_work_outlives_a_caller_that_stops_waiting(tmp_path):
    mail = Mail(takes_s=30)
    async with running(tmp_path, more=mail.tools, tools=ALLOWED) as rig:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(rig.runner.call(post("1"), "q"), 1)
        assert "Posted hello" in (await rig.wearer.hears()).text


async def test_a_cancelled_effect_is_stopped_and_reported_and_never_retried(tmp_path):
    mail = Mail(takes_s=30)
    async with running(tmp_path, more=mail.tools, tools=ALLOWED) as rig:
        await rig.runner.call(post("1"), "q")
        rig.runner.cancel(post("1"), "q")
        assert "may or may not" in (await rig.runner.call(post("2"), "q")).response["error"]
        assert "may or may not" in (await rig.wearer.hears()).text
        await asyncio.sleep(60)
        assert (mail.begun, mail.sent) == (["hello"], [])


async def test_a_change_that_is_cancelled_before_it_begins_is_not_made(tmp_path):
    call = Call("1", "add_to_list", {"list": "notes", "item": "b"})
    async with running(tmp_path) as rig:
        calling = asyncio.create_task(rig.runner.call(call, "q"))
        await asyncio.sleep(0)
        rig.runner.cancel(call, "q")
        assert "before it began" in (await calling).response["error"]
        assert await rig.items("notes") == []


async def test_for_an_old_question_every_effect_asks_but_no_read_does(tmp_path):
    async with running(tmp_path, gesture=False) as rig:
        add = Call("1", "add_to_list", {"list": "notes", "item": "b"})
        assert (await rig.runner.call(add, "q", ask_first=True)).pending
        assert "refused" in (await rig.wearer.hears()).text
        read = await rig.runner.call(Call("2", "read_list", {}), "q", ask_first=True)
        assert read.response == {"output": {"lists": {}}}


async def test_the_journal_drops_its_oldest_calls(tmp_path):
    async with running(tmp_path) as rig:
        await rig.call("read_list", "old")
        await asyncio.sleep(1)
        await rig.store.execute("UPDATE sqlite_sequence SET seq = 10000 WHERE name = 'calls'")
        await rig.call("read_list", "new")
        await asyncio.sleep(1)
        assert [each.question for each in await rig.toolbox.calls(5)] == ["new"]


async def test_cancelling_one_id_leaves_the_work_to_its_repeat(tmp_path):
    mail = Mail(takes_s=30)
    async with running(tmp_path, more=mail.tools, tools=ALLOWED) as rig:
        for id in "12":
            await rig.runner.call(post(id), "q")
        rig.runner.cancel(post("1"), "q")
        await rig.wearer.hears()
        assert mail.sent == ["hello"]


async def test_a_cancelled_request_is_withdrawn_and_its_reissue_asks_afresh(tmp_path):
    mail = Mail()
    async with running(tmp_path, more=mail.tools) as rig:
        await rig.runner.call(post("1"), "q")
        (old,) = rig.approvals.open_requests()
        rig.runner.cancel(post("1"), "q")
        assert (await rig.runner.call(post("2"), "q")).pending
        (new,) = rig.approvals.open_requests()
        assert not rig.approvals.decide(old.id, True, "endpoint")
        assert rig.approvals.decide(new.id, True, "endpoint")
        assert "Posted" in (await rig.wearer.hears()).text
        assert mail.sent == ["hello"]


async def test_an_approval_covers_one_call_and_the_journal_says_whose_it_was(tmp_path):
    mail = Mail()
    async with running(tmp_path, gesture=True, more=mail.tools) as rig:
        await rig.output("post", letter="one")
        rig.wearer.gesture = False
        await rig.error("post", letter="one")
        assert mail.sent == ["one"]
        refused, done = json.loads(json.dumps([asdict(e) for e in await rig.toolbox.calls(5)]))
        assert (done["arguments"], done["approved_by"]) == ({"letter": "one"}, "gesture")
        assert (refused["outcome"], refused["approved_by"]) == ("refused", "")


async def test_silence_refuses_and_a_repeat_does_not_ask_again(tmp_path):
    mail = Mail()
    async with running(tmp_path, more=mail.tools) as rig:
        assert (await rig.runner.call(post("1"), "q")).pending
        assert "Nobody approved it" in (await rig.wearer.hears()).text
        assert "Do not retry" in (await rig.runner.call(post("2"), "q")).response["error"]
        assert (len(rig.wearer.read_backs), mail.begun) == (1, [])


async def test_what_a_shutdown_cut_off_is_told_once_at_the_next_start(tmp_path):
    mail = Mail(takes_s=30)
    async with running(tmp_path, gesture=True, more=mail.tools) as rig:
        await rig.runner.call(post("1", "running"), "q")
        await asyncio.sleep(1)
        rig.wearer.gesture = None
        await rig.runner.call(post("2", "waiting"), "q")
    async with running(tmp_path, more=mail.tools) as rig:
        assert "may or may not" in (await rig.wearer.hears()).text
        assert "before it began" in (await rig.wearer.hears()).text
        await asyncio.sleep(1)
    async with running(tmp_path, more=mail.tools) as rig:
        await asyncio.sleep(60)
        assert (rig.wearer.heard, mail.begun) == ([], ["running"])


async def test_policies_tighten_a_default(tmp_path):
    policies = {"write_file": {"policy": "deny"}, "add_to_list": {"policy": "ask"}}
    async with running(tmp_path, gesture=False, tools=policies) as rig:
        assert "write_file" not in [each.name for each in rig.runner.declarations()]
        assert "forbid" in await rig.error("write_file", path="a", content="")
        await rig.error("add_to_list", list="notes", item="b")
        assert rig.wearer.read_backs[0].startswith("May I use add to list: list")
        assert await rig.items("notes") == []


async def test_a_mistyped_tool_in_the_settings_stops_the_start(tmp_path):
    with pytest.raises(StartupError, match=r"tools\.write_fiel .* Did you mean write_file"):
        async with running(tmp_path, tools={"write_fiel": {"policy": "deny"}}):
            pass


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("set_timmer", {}, "Did you mean set_timer? A corrected"),
        ("launch", {}, "There is no tool 'launch'. Do not retry"),
        ("\ud800", {}, "There is no tool"),
        ("add_to_list", {"list": "notes"}, "item is missing. A corrected"),
        ("add_to_list", {"list": "notes", "item": " "}, "item: String should have at least 1"),
        ("add_to_list", {"list": "notes", "item": "\ud800"}, "not valid JSON"),
        ("set_timer", {"seconds": "soon"}, "seconds must be of type number"),
        ("set_timer", {"seconds": True}, "seconds must be of type number"),
        ("set_timer", {"seconds": float("nan")}, "not valid JSON"),
        ("set_timer", {"seconds": -1}, "greater than or equal to 0"),
        ("write_file", {"path": "a", "content": "", "append": True}, "append is unknown"),
        ("write_file", {"path": "a", "content": "x" * 2_000_000}, "exceed 1,000,000 bytes"),
    ],
)
async def test_a_bad_call_is_told_why_and_journalled(tmp_path, name, arguments, expected):
    async with running(tmp_path) as rig:
        assert expected in await rig.error(name, **arguments)
        (entry,) = await rig.toolbox.calls(5)
        assert entry.outcome == "failed"
        assert len(json.dumps(asdict(entry), allow_nan=False)) < 10_000
        assert [e.outcome for e in rig.events if isinstance(e, ToolCalled)] == ["failed"]


async def test_a_tool_that_breaks_gives_an_error_without_its_details(tmp_path):
    async def fragile() -> str:
        """Break."""
        raise KeyError("hunter2")

    async def choosy(sizes: list[int], loud: bool = False) -> list:
        """Choose."""
        if not sizes:
            raise ToolError("Name a size.", retry=True)
        return [sizes, loud]

    more = [tool(fragile, Effect.LOCAL), tool(choosy, Effect.NONE)]
    async with running(tmp_path, more=more) as rig:
        assert "hunter2" not in await rig.error("fragile")
        assert await rig.output("choosy", sizes="1, 2", loud="True") == [[1, 2], True]
        assert (await rig.error("choosy", sizes=[])).startswith("Name a size.")


async def test_a_full_disk_refuses_effects_but_not_reads_until_there_is_room(tmp_path):
    mail = Mail()
    async with running(tmp_path, more=mail.tools, tools=ALLOWED) as rig:
        await rig.store.execute("PRAGMA max_page_count = 1")
        assert "disk is full" in await rig.error("post", letter="x" * 7000)
        assert "disk is full" in await rig.error("add_to_list", list="notes", item="x" * 7000)
        assert [each.part for each in rig.problems.current] == ["store"]
        assert mail.begun == []
        assert (await rig.call("look")).images
        await rig.store.execute("PRAGMA max_page_count = 100000")
        await rig.output("add_to_list", list="notes", item="milk")
        assert (await rig.items("notes"), rig.problems.current) == (["milk"], [])


async def test_look_waits_for_a_slow_camera_but_not_for_ever(tmp_path):
    async with running(tmp_path) as rig:
        rig.camera.delay_s = 15
        assert (await rig.call("look")).images == [Image(b"a door")]
        rig.camera.delay_s = 60
        assert "no picture in 40 seconds" in (await rig.call("look")).response["error"]
        rig.camera.delay_s, rig.camera.scene = 0, None
        assert "There is no camera." in await rig.error("look")


async def test_show_text_and_end_conversation(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("show_text", text=42)
        assert TextShown("42") in rig.events
        assert (await rig.call("end_conversation", reason="done")).ends_conversation


async def test_the_tools_leave_room_in_the_prompt(tmp_path):
    async with running(tmp_path) as rig:
        assert rig.prompt_size() <= 4200


STEPS = st.tuples(
    st.sampled_from(["call", "call", "cancel", "approve", "refuse"]),
    st.sampled_from("123"),
    st.sampled_from(["post", "add_to_list"]),
    st.sampled_from([None, 0, 1, 3]),
)


@settings(max_examples=60)
@given(st.lists(STEPS, max_size=14))
def test_no_order_of_repeats_cancellations_and_decisions_doubles_an_effect(tmp_path_factory, steps):
    async def play():
        mail, calls, approved = Mail(takes_s=2.5), [], False
        async with running(tmp_path_factory.mktemp("home"), more=mail.tools) as rig:
            for step, id, name, pause in steps:
                call = (
                    post(id) if name == "post" else Call(id, name, {"list": "notes", "item": "b"})
                )
                if step == "call":
                    calls.append(asyncio.create_task(rig.runner.call(call, "q")))
                elif step == "cancel":
                    rig.runner.cancel(call, "q")
                else:
                    for request in rig.approvals.open_requests():
                        approved |= step == "approve"
                        rig.approvals.decide(request.id, step == "approve", "endpoint")
                if pause is not None:
                    await asyncio.sleep(pause)
            await asyncio.gather(*calls)
            await rig.call("add_to_list", "q", list="notes", item="b")
            await asyncio.sleep(130)
            assert await rig.items("notes") == ["b"]
            assert len(mail.begun) <= approved
            assert len(outcomes := await rig.outcomes()) == len(calls) + 1
            assert not {"waiting", "running"} & set(outcomes)

    with asyncio.Runner(loop_factory=FastClockLoop) as runner:
        runner.run(play())
