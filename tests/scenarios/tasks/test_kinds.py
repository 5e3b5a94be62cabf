"""Pictures, music and agents, and what becomes of them at Google."""

import asyncio
import base64
import io
import subprocess

import numpy as np
import pytest
import soundfile
from aiohttp import web

from earsight import events
from tests.fakes.interactions import answers, error, makes
from tests.support import media
from tests.support.tasks import (
    double_taps_after_the_read_back,
    ended,
    finish,
    model_calls,
    post,
    start,
)
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

PNG = media.picture("CAT", kind=".png")


async def test_a_picture_of_a_report_is_saved_even_if_its_stream_is_cut(quietly, google, home):
    picture = makes("image/png", PNG, fault="cut")
    google.script.extend([answers("Cats."), picture, makes("image/png", PNG), answers("I won't.")])
    async with quietly() as wearer:
        report = await finish(wearer, kind="research")
        task = await finish(wearer, "Draw it.", kind="image", after=report["id"])
        assert task["files"] == ["tasks/2/image.png"]
        google.held.clear()
        assert (await finish(wearer, "Bluer.", kind="image", after=2))["status"] == "completed"
        refused = await finish(wearer, kind="image")
    assert (home / "workspace/tasks/2/image.png").read_bytes() == PNG
    assert google.created[1].request["previous_interaction_id"] == "v1_1"
    assert google.created[2].media == [PNG]
    assert (refused["status"], "I won't." in refused["note"]) == ("failed", True)


@pytest.mark.parametrize("mime_type", ["audio/mp3", "audio/l16"])
async def test_music_plays_on_request_and_stops_at_a_tap(quietly, gemini, google, mime_type):
    rate = 44_100 if mime_type == "audio/mp3" else 24_000
    tone = (np.sin(np.arange(20 * rate) * 2 * np.pi * 440 / rate) * 8000).astype("<i2")
    soundfile.write(mp3 := io.BytesIO(), np.stack([tone, tone], 1), rate, format="MP3")
    google.script.append(makes(mime_type, mp3.getvalue() if rate == 44_100 else tone.tobytes()))
    async with quietly() as wearer:
        task = await finish(wearer, kind="music")
        await asyncio.sleep(12)
        assert "play the music" in wearer.told[0] and wearer.state == "asleep"
        await model_calls(gemini, wearer, "tasks", id=task["id"], do="play")
        await wearer.reaches("speaking")
        await asyncio.sleep(3)
        last_second = np.frombuffer(wearer.glasses.played[-48_000:], "<i2")
        assert np.abs(np.fft.rfft(last_second)).argmax() == 440
        await wearer.press("tap")
        await asyncio.sleep(1)
        played = wearer.glasses.played
        await asyncio.sleep(6)
        assert wearer.glasses.played == played


async def test_an_mp3_that_does_not_state_its_length_plays_whole(quietly, google):
    noise = "-f lavfi -i anoisesrc=duration=2:seed=1 -af apad=whole_dur=12"
    encode = f"ffmpeg -v error {noise} -q:a 4 -write_xing 0 -f mp3 -"
    google.script.append(makes("audio/mp3", subprocess.check_output(encode.split())))
    async with quietly() as wearer:
        task = await finish(wearer, kind="music")
        await asyncio.sleep(12)
        before = len(wearer.glasses.played)
        await post(wearer, f"/v1/tasks/{task['id']}/play")
        await asyncio.sleep(20)
    assert (len(wearer.glasses.played) - before) / 48_000 == pytest.approx(12, abs=1)


async def test_a_timer_cuts_into_music(quietly, gemini, google):
    google.script.append(makes("audio/l16", np.full(60 * 24_000, 500, "<i2").tobytes()))
    async with quietly() as wearer:
        task = await finish(wearer, kind="music")
        await asyncio.sleep(12)
        await model_calls(gemini, wearer, "set_timer", seconds=10, label="eggs")
        await model_calls(gemini, wearer, "tasks", id=task["id"], do="play")
        await wearer.reaches("speaking")
        await until(lambda: "eggs" in wearer.told[-1], 11)


async def test_an_agent_has_its_skills_and_no_network_and_its_files_can_be_fetched(
    quietly, gemini, google, home
):
    skill = home / "skills/tides"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: Tides.\n---\nAsk the moon.")
    (skill / ".env").write_text("KEY=1")
    (skill / "link").symlink_to(home / "token")
    files = {"a b#.txt": b"A", "src/b.py": b"B", ".agents/state": b"", "../out": b"", "c": b"C"}
    google.script.extend([answers("Built.", files=files), answers("Changed.")])
    async with quietly() as wearer:
        await finish(wearer, kind="agent", skills=["tides"])
        await finish(wearer, "Go on.", kind="agent", after=1)
        fetched = await model_calls(gemini, wearer, "tasks", id=1, do="fetch")
        assert fetched["output"]["files"] == ["tasks/1/a b#.txt", "tasks/1/src/b.py", "tasks/1/c"]
        (home / "workspace/tasks/1/c").write_text("Mine.")
        assert (await post(wearer, "/v1/tasks/1/fetch"))["files"][2] == "tasks/1/c-2"
    assert (home / "workspace/tasks/1/c").read_text() == "Mine."
    assert (home / "workspace/tasks/1/src/b.py").read_text() == "B"
    first, second = (held.request for held in google.created)
    (source,) = first["environment"]["sources"]
    assert source["target"] == ".agents/skills/tides/SKILL.md"
    assert b"moon" in base64.b64decode(source["content"])
    assert first["environment"]["network"] == "disabled"
    assert (second["previous_interaction_id"], second["environment"]) == ("v1_1", "env-1")


async def test_fetched_files_belong_to_their_task_and_are_forgotten_with_it(quietly, google, home):
    files = {"plan.txt": b"A", "gifts/for/ann.png": PNG}
    google.script.extend([answers("Built.", files=files), answers("Fine.")])
    async with quietly() as wearer:
        await finish(wearer, kind="agent")
        for _ in range(2):
            await post(wearer, "/v1/tasks/1/fetch")
        assert (await wearer.get("/v1/tasks/1"))["files"] == [f"tasks/1/{name}" for name in files]
        google.held.clear()
        await finish(wearer, after=1)
        assert google.created[1].media == []
        (mine := home / "workspace/tasks/1/mine.txt").write_text("Mine.")
        await post(wearer, "/v1/forget", minutes=10)
    assert list(mine.parent.iterdir()) == [mine]


async def test_a_fetch_that_outlasts_a_forget_leaves_no_file(quietly, google, home):
    class Late(web.Response):
        async def prepare(self, request):
            await asyncio.sleep(20)
            return await super().prepare(request)

    listing = web.json_response({"files": [{"path": "workspace/plan.txt", "type": "file"}]})
    google.script.append(answers("Built."))
    google.trouble["files"].extend([listing, Late(body=b"A")])
    async with quietly() as wearer:
        await finish(wearer, kind="agent")
        fetching = asyncio.create_task(wearer.request("POST", "/v1/tasks/1/fetch"))
        await asyncio.sleep(1)
        await post(wearer, "/v1/forget", minutes=10)
        assert "erased" in str(await fetching)
    assert list((home / "workspace").rglob("*.txt")) == []


async def test_a_saved_agent_outlives_the_deletion_of_its_tasks(quietly, gemini, google):
    google.script.extend(answers(text) for text in ("Built.", "Again.", "More."))
    async with quietly("tasks.keep_hours=1", "tasks.agent_hosts=['*.example.org']") as wearer:
        await finish(wearer, kind="agent")
        await model_calls(gemini, wearer, "tasks", id=1, do="save Builder")
        await double_taps_after_the_read_back(wearer)
        await until(lambda: google.agents)
        await finish(wearer, kind="agent", agent="builder")
        await finish(wearer, kind="agent", after=2)
    assert (len(google.held), google.times("delete")) == (3, [])
    network = google.created[0].request["environment"]["network"]
    assert network == {"allowlist": [{"domain": "*.example.org"}]}
    assert [held.request["agent"] for held in google.created[1:]] == ["builder"] * 2

    google.trouble["delete"].append(error(503, "service_unavailable"))
    async with quietly("tasks.keep_hours=0") as wearer:
        await asyncio.sleep(10)
        assert [problem.part for problem in wearer.seen(events.Problem)] == ["task_cleanup"]
        assert (google.held, [*google.environments]) == ({}, ["copy-builder"])
        assert await wearer.problems() == {}
        assert (await wearer.get("/v1/tasks/1"))["result"] == "Built."
        assert (await wearer.get("/v1/agents"))["items"] == [{"id": "builder"}]
        await post(wearer, "/v1/agents/builder/delete")
    assert (google.agents, google.environments) == ({}, {})


async def test_nothing_is_deleted_under_a_follow_up_that_is_at_work(quietly, google):
    google.script.extend([answers("Built."), answers("Changed.", seconds=20)])
    async with quietly("tasks.keep_hours=0") as wearer:
        first = await start(wearer, kind="agent")
        second = await start(wearer, kind="agent", after=first)
        await asyncio.sleep(15)
        assert (len(google.created), google.times("delete")) == (2, [])
        await ended(wearer, second)
        await until(lambda: not google.held and not google.environments)
