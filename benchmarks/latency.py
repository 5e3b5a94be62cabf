"""How long the wearer waits, through the installed command with `command:` devices."""

import asyncio
import subprocess
from itertools import count

from benchmarks.rig import Figure, Room, fake_gemini, median_ms
from tests.fakes.glasses import now
from tests.fakes.live import says
from tests.support import media
from tests.support.installed import daemon, earsight
from tests.support.wearer import until

QUESTIONS = [
    "What am I looking at?",
    "Is this one cheaper than the last?",
    "Set a timer for ten minutes.",
    "Tell me more about that building.",
    "How do I say thank you in Greek?",
    "Which of these is ripe?",
    "Read the sign above the door.",
    "No, the other one.",
]
VOICES = ["en", "en-us+f3", "en-gb-scotland", "en-us+m7"]


async def run():
    async with fake_gemini() as (folder, gemini), Room(folder) as room:
        (folder / "view.jpg").write_bytes(media.picture("MILK"))
        arguments = [*room.arguments, "--camera", f"file:{folder}/view.jpg"]
        arguments += ["--set", "listen.max_follow_ups=100"]
        began = now()
        async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as client:
            figures = [Figure("Start to ready", now() - began, "s")]
            room.live = True
            await asyncio.sleep(2)
            await room.say(media.speech("Okay Nabu"))
            await asyncio.sleep(0.8)
            figures += await turns(room, gemini)
            figures += await interruptions(room, gemini)
            figures += await calls(client, gemini)
            return figures + await commands(folder / "home", client)


def spoken(number):
    return media.speech(QUESTIONS[number % len(QUESTIONS)], voice=VOICES[number // 2 % len(VOICES)])


async def turns(room, gemini):
    gemini.otherwise = says("Here you are.", 0.6)
    to_end, to_speaker = [], []
    for number in range(16):
        chunks = len(gemini.audio_sent_at)
        last_word = await room.say(spoken(number))
        await until(lambda at=last_word: gemini.turns and gemini.turns[-1].ended_at > at)
        await until(lambda: gemini.turns[-1].completed)
        to_end.append(gemini.turns[-1].ended_at - last_word)
        on_the_wire = gemini.audio_sent_at[chunks]
        to_speaker.append(next(at for at, _, _ in room.arrivals if at > on_the_wire) - on_the_wire)
        await asyncio.sleep(0.5)
    return [
        median_ms("Last word to `activityEnd`", to_end, 280),
        median_ms("Reply on the wire to the speaker", to_speaker, 5),
    ]


async def interruptions(room, gemini):
    gemini.otherwise = says("A long story.", 6)
    to_silence = []
    await room.say(spoken(0))
    for number in range(16):
        await asyncio.sleep(2 + number * 0.007)  # at every phase of the microphone's blocks
        assert room.arrivals[-1][1] > now(), "no reply is playing"
        first_sound = now()
        await room.say(spoken(number))
        to_silence.append(room.arrivals[-1][1] - first_sound)
    await until(lambda: gemini.turns[-1].completed and gemini.turns[-1].ended_at > first_sound)
    return [median_ms("The wearer's first sound to silence", to_silence, 150)]


async def calls(client, gemini):
    numbers = count()
    tools = {
        "add_to_list": lambda n: {"list": "shopping", "item": f"item {n}"},
        "set_timer": lambda n: {"seconds": 3600 + n, "label": f"timer {n}"},
        "write_file": lambda n: {"path": f"{n}.txt", "content": "words " * 200},
        "read_list": lambda n: {"list": "shopping"},
    }
    trips = {name: [] for name in tools}

    async def script(turn):
        await turn.think()
        for name, arguments in [*tools.items()] * 4:
            await asyncio.sleep(0.05)
            assert "output" in await turn.call(name, arguments(next(numbers)))
            trips[name].append(turn.round_trip_s)
        await turn.say("Done.", 0.1)

    gemini.otherwise = script
    for _ in range(10):
        await client.type("Do things.")
    every = [trip for each in trips.values() for trip in each]
    return [
        median_ms("A built-in call's round trip, with its journal", every, 5),
        *(median_ms(f"Of those, `{name}`", trips[name]) for name in tools),
    ]


async def commands(home, client):
    figures = []
    for name, command in {
        "`earsight --help`": lambda: earsight(home, "--help"),
        "`earsight status`": lambda: earsight(home, "status"),
        "`GET /v1/status`": lambda: client.get("/v1/status"),
    }.items():
        times = []
        for _ in range(9):
            began = now()
            await command()
            times.append(now() - began)
        figures.append(median_ms(name, times, 300))
    return figures
