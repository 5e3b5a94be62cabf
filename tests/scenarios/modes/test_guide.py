import asyncio

import pytest

from earsight import events
from earsight.modes.guide import Guide
from tests.fakes.interactions import answers
from tests.fakes.live import calls
from tests.support.installed import daemon, earsight
from tests.support.modes import InTheMiddle, modes_on, start, until_told
from tests.support.wearer import until

STEPS = [
    "Sift the flour.",
    "Beat in the eggs.",
    "Bake for thirty minutes.",
    "Let it cool.",
    "Serve.",
]
RECIPE = "# Sponge\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(STEPS, 1))


async def reply_to(wearer, words):
    await asyncio.sleep(4)
    await wearer.reaches("asleep")
    await asyncio.sleep(1)
    before = len(wearer.told)
    await wearer.say(words)
    await asyncio.sleep(4)
    return " ".join(wearer.told[before:])


class TestGuide(InTheMiddle):
    mode, kind, about = "guide", Guide, RECIPE
    step = 1

    @pytest.fixture
    def settings(self, recognition):
        return [recognition]

    async def check_that_it_works(self, wearer, gemini):
        self.step += 1
        said = await reply_to(wearer, "Next step.")
        assert said == f"Step {self.step} of 5. {STEPS[self.step - 1]}"


@pytest.mark.fast_clock
async def test_it_is_followed_with_no_wake_word_and_no_key(wear, no_key, recognition, home):
    (home / "workspace/recipes").mkdir(parents=True)
    (home / "workspace/recipes/sponge-cake.md").write_text(RECIPE, "utf-8-sig", newline="\r\n")
    async with wear(recognition) as wearer:
        await wearer.type("Guide me through the sponge cake recipe")
        await until_told(wearer, "Step 1 of 5. Sift the flour.")
        for words, said in (
            ("Go back.", "You are on the first step."),
            ("Next.", "Step 2 of 5. Beat in the eggs."),
            ("We could go to the beach next week.", ""),
            ("Repeat.", "Step 2 of 5. Beat in the eggs."),
            ("What step am I on?", "You are on step 2 of 5."),
            ("Go to step five.", "Step 5 of 5. Serve."),
            ("Next step.", "Step 5 is the last. When you are done, say: end the guide."),
            ("Stop the guide.", Guide.stopped),
        ):
            assert await reply_to(wearer, words) == said, words
        assert not await modes_on(wearer)
        assert sum(each.speaker == "wearer" for each in wearer.seen(events.Transcript)) == 1


@pytest.mark.fast_clock
async def test_after_a_long_bake_the_model_still_has_the_steps_and_the_place(quietly, gemini):
    gemini.script.append(calls("start_mode", {"mode": "guide", "about": RECIPE}))
    gemini.script.append(calls("go_to_step", {"step": 3}))
    async with quietly() as wearer:
        await wearer.type("Help me bake a sponge.")
        await until_told(wearer, "Step 1 of 5.")
        await wearer.type("Skip ahead to the baking.")
        asyncio.get_running_loop().skip(31 * 60)
        await asyncio.sleep(30)
        await wearer.type("Is it done?")
        setup = str(gemini.turns[-1].session.setup)
        assert "on step 3" in setup and all(step in setup for step in STEPS)
        await wearer.request("POST", "/v1/forget", json={"minutes": 60})
        await wearer.type("Is it done?")
        setup = str(gemini.turns[-1].session.setup)
        assert "Sift" not in setup and "go_to_step" not in setup


@pytest.mark.fast_clock
async def test_its_time_limit_counts_while_the_daemon_is_down(quietly):
    async with quietly() as wearer:
        await start(wearer, "guide", RECIPE, minutes=1)
    await asyncio.sleep(90)
    async with quietly() as wearer:
        await until(lambda: wearer.told)
        assert wearer.told == [f"The time limit is reached. {Guide.stopped}"]


async def test_the_command_starts_one_that_outlives_a_real_kill(home, no_key):
    devices = "--mic", "none", "--speaker", "none", "--camera", "none"
    async with daemon(home, *devices) as client:
        refused = await earsight(home, "mode", "start", "guide", "soup")
        assert refused.status == 1 and "no steps" in refused.err
        assert (await earsight(home, "mode", "start", "guide", RECIPE, "--for", "2h")).status == 0
        client.process.kill()
        await client.process.wait()
    async with daemon(home, *devices):
        assert (await earsight(home, "mode")).out.startswith("guide ")
        assert (await earsight(home, "mode", "stop")).out == "Stopped guide.\n"


@pytest.mark.fast_clock
async def test_a_skill_stays_whole_on_later_connections_until_an_erasure(quietly, gemini):
    gemini.script.extend(calls("use_skill", {"name": name}) for name in ("cooking", "shopping"))
    async with quietly() as wearer:
        for _ in range(9):
            await wearer.type("And then?")
        asyncio.get_running_loop().skip(3600)
        await asyncio.sleep(30)
        await wearer.type("Is it done?")
        assert "core temperature" in str(gemini.turns[-1].session.setup)
        await wearer.request("POST", "/v1/forget", json={"minutes": 120})
        await wearer.type("Is it done?")
        assert "core temperature" not in str(gemini.turns[-1].session.setup)


@pytest.mark.fast_clock
async def test_the_slower_model_has_the_steps_too(quietly, gemini, google):
    gemini.on_setup.extend([lambda ws: ws.close(1011, "Internal error encountered.")] * 99)
    google.script.append(answers("Thirty minutes.", seconds=1))
    async with quietly() as wearer:
        await start(wearer, "guide", RECIPE)
        await until_told(wearer, "Step 1 of 5.")
        assert (await wearer.type("How long must it bake?"))[1]["reply"] == "Thirty minutes."
    assert STEPS[2] in google.created[0].request["system_instruction"]
