"""Commands with no wake word, heard by the real recogniser behind the whole daemon."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from earsight import events
from earsight.app import build
from earsight.types import Announcement
from tests.fakes.glasses import Glasses
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

STEPS = {"next": ["next [step]"], "back": ["[go] back"]}


@pytest.fixture
def stepping(wear, recognition, monkeypatch):
    """A wearer, and the names of the commands that a caller of the listener has been given."""
    made = {}
    for kind in "CommandListener", "AnnouncementQueue":
        real = getattr(build, kind)
        monkeypatch.setattr(build, kind, lambda *a, k=kind, r=real: made.setdefault(k, r(*a)))

    @asynccontextmanager
    async def start(**options):
        heard = []

        async def listen():
            while True:
                heard.append((await made["CommandListener"].hear(STEPS)).name)

        async with wear(recognition, **options) as wearer:
            wearer.announce = lambda text: made["AnnouncementQueue"].announce(Announcement(text))
            listening = asyncio.create_task(listen())
            await asyncio.sleep(0.5)
            yield wearer, heard
            listening.cancel()

    return start


async def say_each(wearer, *sentences):
    for sentence in sentences:
        await wearer.say(sentence)
        await asyncio.sleep(3)


async def test_commands_are_heard_and_other_talk_goes_nowhere(stepping, gemini):
    async with stepping() as (wearer, heard):
        await say_each(wearer, "Next step.", "See you next week.", "Set a timer for ten minutes.")
        await say_each(wearer, "Go back.")
        assert heard == ["next", "back"]
        assert not wearer.seen(events.Transcript)
        assert not wearer.states
        assert not gemini.connects


async def test_a_command_that_opens_a_turn_stays_on_the_device(stepping, gemini):
    async with stepping() as (wearer, heard):
        await wearer.ask()
        assert await wearer.answered() == "listening"
        await say_each(wearer, "Next step.")
        await wearer.reaches("asleep")
        await wearer.ask("Go back.")
        await wearer.answered()
        await wearer.type("next")
        await asyncio.sleep(3)
    assert heard == ["next", "back", "next"]
    assert len(gemini.turns) == 1


async def test_nothing_is_heard_while_private(stepping):
    async with stepping() as (wearer, heard):
        await wearer.request("PUT", "/v1/privacy", json={"private": True})
        await wearer.reaches("private")
        await say_each(wearer, "Next step.")
        assert not heard
        await wearer.press("double_tap")
        await wearer.reaches("asleep")
        await asyncio.sleep(5)
        await say_each(wearer, "Next step.")
        assert heard == ["next"]


@pytest.mark.parametrize("worn", [True, False])
@pytest.mark.parametrize("late_s", [0.05, 0.4])
async def test_the_echo_of_its_own_voice_is_no_command(stepping, worn, late_s):
    async with stepping(glasses=Glasses(worn=worn, echo=(late_s, 0.8))) as (wearer, heard):
        for words in "Next step.", "Go back.", "Next step.":
            await wearer.announce(words)
            await asyncio.sleep(2)
        assert not heard
        await say_each(wearer, "Go back.")
        assert heard == ["back"]


async def test_a_worn_speaker_can_be_talked_over(stepping):
    async with stepping() as (wearer, heard):
        reading = asyncio.create_task(wearer.announce("Chop the onions very finely. " * 4))
        await wearer.reaches("speaking")
        await asyncio.sleep(1.5)
        await wearer.say("Next step.")
        await until(lambda: heard, 10)
        assert heard == ["next"]
        await reading
