"""`earsight tasks`, as installed."""

import json

from tests.fakes.interactions import Work, answers
from tests.fakes.live import calls
from tests.support import media
from tests.support.installed import NO_DEVICES, daemon, earsight
from tests.support.tasks import PRICE, ended


async def test_the_verbs(gemini, google, home, tmp_path):
    (picture := tmp_path / "a.jpg").write_bytes(media.picture("TEA"))
    (schema := tmp_path / "schema.json").write_text('{"type": "object"}\r\n', "utf-8-sig")
    built = answers("Built.\x1b[2J", seconds=0, files={"a.txt": b"A"})
    google.script.extend(
        [answers(PRICE, seconds=1), built, Work([], "failed", 0), Work(seconds=999)]
    )

    def tasks(*arguments):
        return earsight(home, "tasks", *arguments)

    async with daemon(home, *NO_DEVICES):
        done = await tasks("start", "Price?", "--image", picture, "--schema", schema, "--web")
        assert (done.status, done.out, "Task 1: " in done.err) == (0, f"{PRICE}\n", True)
        assert "\x1b" not in (await tasks("start", "Build.", "--kind", "agent")).out
        assert (await tasks("fetch", 2)).out == "tasks/2/a.txt\n"
        assert (await tasks("save", 2, "bob")).status == 0
        failed = await tasks("continue", 2, "More.", "--json")
        assert (failed.status, json.loads(failed.out)["kind"]) == (1, "agent")
        assert (await tasks("start", "Slow.", "--no-wait")).out == "Started task 4.\n"
        assert (await tasks("cancel", 4)).status == 0
        followed = await tasks("follow", 4)
        assert (followed.status, followed.out) == (1, "Task 4: cancelled.\n")
        assert (await tasks("start", "News?", "--repeat", "sun 03:07")).status == 0
        listing = (await tasks()).out
        assert all(words in listing for words in ("completed  think", "sun 03:07", "agent bob"))
        assert len(json.loads((await tasks("--json")).out)["items"]) == 4
        assert (await tasks("show", 9)).err == "earsight: There is no task 9.\n"
    assert google.created[0].media == [media.picture("TEA")]
    assert "url_context" in google.created[0].tools


async def test_a_task_asked_for_with_no_daemon_starts_with_the_next(gemini, google, home):
    gemini.script.append(calls("start_task", {"request": "Price?"}))
    google.script.append(answers(PRICE, seconds=0))
    assert (await earsight(home, "ask", "Find the price.")).status == 0
    assert "daemon next runs" in gemini.responses[0]["response"]["output"] and not google.requests
    async with daemon(home, *NO_DEVICES) as client:
        assert (await ended(client, 1))["result"] == PRICE
