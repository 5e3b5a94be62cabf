"""The real model, behind the whole daemon."""

import asyncio
import base64
import logging
import os
import re
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from earsight import events
from earsight.cli import demo
from earsight.config.paths import Paths
from earsight.config.settings import OfflineSettings, Settings
from earsight.speech.grammar import plain
from earsight.speech.recognizer import Expected, recognize
from earsight.worker.models import RECOGNITION
from earsight.worker.process import Worker
from tests.fakes.glasses import now
from tests.fakes.live import DEFAULT_REPLY, calls
from tests.support import media
from tests.support.shared import recording
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

MILK = {"list": "shopping", "item": "milk"}


def has_a_worker():
    search = ["pgrep", "--parent", str(os.getpid()), "--full", "earsight.worker"]
    return subprocess.run(search, capture_output=True).returncode == 0


async def test_commands_with_no_key_and_noise_is_none(wear, no_key, recognition):
    noise = np.random.default_rng(0).normal(0, 2000, 2 * media.RATE).astype(np.int16)
    async with wear(recognition) as wearer:
        await wearer.ask("Add tomatoes to my shopping list.")
        await wearer.answered()
        await wearer.say(media.speech("Set a timer for ten minutes."))
        await wearer.answered()
        await wearer.reaches("asleep")
        for sound in noise, media.silence(2):
            await wearer.press("hold")
            await wearer.say(sound)
            await wearer.press("release")
            await wearer.reaches("asleep")
        assert wearer.told[:2] == [
            "Added tomatoes to the shopping list.",
            "Timer set for 10 minutes.",
        ]
        assert [call.name for call in wearer.seen(events.ToolCalled)] == [
            "add_to_list",
            "set_timer",
        ]
        assert has_a_worker()
        await asyncio.sleep(15)
        assert not has_a_worker()


async def test_with_no_network_a_command_is_done_and_a_question_waits(wear, gemini, recognition):
    gemini.refuse_connections(for_s=30)
    async with wear(recognition) as wearer:
        await wearer.ask("Add tomatoes to my shopping list.")
        await wearer.reaches("asleep")
        assert await wearer.items("shopping") == ["tomatoes"]
        await wearer.ask()
        await until(lambda: gemini.turns, 200)
        await wearer.answered()
    assert (len(gemini.turns), wearer.heard(DEFAULT_REPLY)) == (1, 1)


async def test_a_recorded_command_goes_to_gemini_again_once_it_is_back(wear, gemini, recognition):
    body = {"audio": base64.b64encode(media.speech("What time is it?").tobytes()).decode()}
    gemini.refuse_connections(for_s=10)
    async with wear(recognition) as wearer:
        _, during = await wearer.request("POST", "/v1/ask", json=body)
        await until(lambda: gemini.listening)
        _, after = await wearer.request("POST", "/v1/ask", json=body)
    assert (during["answered_by"], after["answered_by"]) == ("device", "live")


@pytest.mark.parametrize(("words", "state"), [("Stop.", "asleep"), ("Go private.", "private")])
async def test_stop_and_private_do_not_wait_for_a_dead_socket(
    wear, gemini, recognition, words, state
):
    async with wear(recognition) as wearer:
        await wearer.ask()
        assert await wearer.answered() == "listening"
        assert not has_a_worker()  # a healthy turn is not transcribed here
        gemini.session.go_deaf()
        await wearer.say(words)
        said_at = now()
        await wearer.reaches(state)
        assert now() - said_at < 3
        await asyncio.sleep(30)
    assert (len(gemini.turns), wearer.heard(DEFAULT_REPLY)) == (1, 1)


def narrowband(samples):
    return soxr.resample(soxr.resample(samples, media.RATE, 8000), 8000, media.RATE)


@pytest.mark.parametrize(
    ("replies", "channel", "approved"),
    [
        (["{} {}"], np.asarray, True),
        (["{} {}"], narrowband, True),
        (["{} banana", "{} {}"], np.asarray, False),  # and there is no second try
    ],
    ids=["right", "8 kHz", "wrong"],
)
async def test_repeating_the_two_words_approves(
    wear, gemini, recognition, monkeypatch, caplog, replies, channel, approved
):
    caplog.set_level(logging.DEBUG, "earsight")
    words = "umbrella", "hospital"
    monkeypatch.setattr("random.SystemRandom.sample", lambda *_: words)  # the dice
    gemini.script.append(calls("add_to_list", MILK))
    async with wear(recognition, "tools.add_to_list.policy=ask") as wearer:
        await wearer.ask()
        await wearer.reaches("confirming")
        await asyncio.sleep(1)
        await until(lambda: now() > wearer.glasses.writes[-1][0] + 1.5)
        sent = gemini.bytes_received
        for reply in replies:
            await wearer.say(channel(media.speech(reply.format(*words))))
            assert gemini.bytes_received == sent
            await asyncio.sleep(6)
        assert await wearer.items("shopping") == ["milk"] * approved
        assert (await wearer.get("/v1/calls"))["items"][0]["approved_by"] == "voice" * approved
    assert not re.search("|".join(words), f"{wearer.events} {caplog.text}", re.IGNORECASE)


async def test_a_person_whom_the_voice_detector_doubts_is_heard(wear, no_key, recognition):
    path = recording("../speech-to-phrase/tests/wav/en/set a timer for 5 minutes.wav")
    body = {"audio": base64.b64encode(media.read(path).tobytes()).decode()}
    async with wear(recognition) as wearer:
        _, answer = await wearer.request("POST", "/v1/ask", json=body)
    assert answer["reply"] == "Timer set for 5 minutes."


async def test_the_talk_of_a_cafe_is_no_command(wear, no_key, recognition):
    cafe = media.read(recording("media/noise/coffee-shop.wav"))
    async with wear(recognition) as wearer:
        for piece in np.array_split(cafe[: 9 * media.RATE], 3):
            await wearer.press("hold")
            await wearer.say(piece)
            await wearer.press("release")
            await wearer.reaches("asleep")
    assert [t for t in wearer.seen(events.Transcript) if t.speaker == "wearer"] == []


async def test_what_gemini_did_before_it_failed_is_not_done_again(wear, gemini):
    async def acts_and_drops(turn):
        await turn.call("add_to_list", {"list": "shopping", "item": "whole milk"})
        gemini.refuse_connections()
        await turn.session.close()

    gemini.script.append(acts_and_drops)
    async with wear() as wearer:
        await wearer.type("Add milk to my list.")
        assert await wearer.items("shopping") == ["whole milk"]


async def test_an_expected_sentence_is_found_where_other_words_are_likelier(recognition):
    model, sound = RECOGNITION.find(OfflineSettings()), media.speech("What time is it?").tobytes()
    async with Worker.open(events.Bus()) as worker:
        guesses = await worker.run(recognize, model, sound, [Expected("what time was it ", 30)])
    assert plain(guesses[0].text) == "what time was it "


async def test_speech_that_is_too_long_is_told_so(wear, no_key, recognition):
    async with wear(recognition) as wearer:
        await wearer.ask("Take a note, " + "the boiler is old and " * 16)
        await until(lambda: any("only 15 seconds" in text for text in wearer.told))


async def test_a_doubtful_command_does_nothing_and_is_asked_for_again(wear, no_key, recognition):
    async with wear(recognition) as wearer:
        await wearer.ask("Make a note about snerglyvorp grathwump plimzook blorfnatch skrimvult.")
        await wearer.answered()
        assert "say it again" in wearer.told[0]
    assert wearer.seen(events.ToolCalled) == []


async def test_a_damaged_model_is_a_problem(wear, no_key, tmp_path):
    for name in RECOGNITION.files:
        (file := tmp_path / "recogniser-1" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("cut short")
    async with wear("offline.recognition=true", f"offline.models={tmp_path}") as wearer:
        await wearer.ask("Set a timer for ten minutes.")
        assert await wearer.answered() == "asleep"
        assert str(tmp_path) in (await wearer.problems())["worker"]["fix"]


async def play_demo(home, capsys):
    home.mkdir()
    await demo.play(
        Settings(offline={"neural_voice": False}), Paths(home, home), None, home / "demo.wav"
    )
    assert soundfile.info(home / "demo.wav").duration > 20
    return capsys.readouterr().out


async def test_the_demo_with_no_key(no_key, recognition, home, capsys):
    printed = await play_demo(home, capsys)
    for said in "list: tomatoes", "Tomato soup", "time for your timer", "The device answered":
        assert said in printed
    assert "time for your timer" not in printed.partition("start guide")[2]
    assert "Step 2 of 2" in printed and "The guide has ended" in printed


async def test_the_demo_with_a_key(gemini, home, capsys):
    gemini.script.extend([calls("read_list")] * 3 + [calls("set_timer", {"seconds": 3})])
    assert "Gemini answered" in await play_demo(home, capsys)
    assert len(gemini.turns) == len(demo.LINES)


async def test_never_mind_drops_the_question_that_waits(wear, gemini, recognition):
    gemini.refuse_connections()
    async with wear(recognition) as wearer:
        await wearer.ask()
        await wearer.reaches("asleep")
        assert (await wearer.get("/v1/status"))["waiting_questions"] == 1
        await wearer.ask("Never mind.")
        await wearer.reaches("asleep")
        assert (await wearer.get("/v1/status"))["waiting_questions"] == 0
    assert wearer.told[-1] == "I dropped your last waiting question."
