import json

from tests.support.installed import NO_DEVICES, daemon, earsight


async def test_timers_and_lists_from_the_command_line(home):
    async def run(*arguments):
        done = await earsight(home, *arguments)
        assert done.status == 0, done.err
        return done.out

    async with daemon(home, *NO_DEVICES):
        await run("timers", "set", "1h30m", "--label", "stew")
        await run("timers", "set", "--at", "7:00", "--repeat", "weekdays")
        await run("timers", "pause", 1)
        await run("timers", "shorten", 1, "1h")
        alarm, stew = json.loads(await run("timers", "--json"))["items"]
        assert (alarm["kind"], alarm["repeat"]) == ("alarm", "weekdays")
        assert stew["paused"] and 1500 < stew["remaining_s"] <= 1800
        assert "no such timer" in (await earsight(home, "timers", "cancel", 9)).err

        await run("lists", "add", "groceries", "eggs")
        assert "already" in await run("lists", "add", "shopping", "an egg")
        await run("lists", "add", "a/b é", "tea")
        await run("lists", "tick", "shopping", 1)
        assert await run("lists", "show", "shopping") == "The list is empty.\n"
        assert await run("lists", "export") == "# A/b é\n\n- [ ] tea\n\n# Shopping\n\n- [x] eggs\n"
