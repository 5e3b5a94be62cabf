"""Typed commands with no key, on the English tests of OHF-Voice/intents (CC BY 4.0). A minute.

    git clone https://github.com/OHF-Voice/intents ../shared/intents

Or name the clone in OHF_INTENTS. Each sentence is typed to the whole daemon, and judged by what
has changed afterwards. Each miss is printed to standard error.

earsight can do all that these ask, except what `can_do` leaves out. For those, any change is wrong.
"""

import logging
import os
import re
import sys
from collections import Counter

import yaml

from benchmarks.rig import Figure, fake_gemini, public_set
from earsight import clock
from tests.support.fast_clock import FastClockLoop
from tests.support.wearer import wearing

LOOP = FastClockLoop
SUBJECTS = "Timer|List|Volume|GetCurrent|Nevermind"
UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
LENGTH_S, OTHER_LENGTH_S, SLACK_S = 3 * 3600, 7 * 3600, 5
VOLUME = 50


def seconds(slots, prefix=""):
    return sum(size * slots.get(f"{prefix}{unit}s", 0) for unit, size in UNITS.items())


def can_do(intent, slots):
    """It has no rooms, other players or lights, and cannot take away more time than is left."""
    if slots.keys() & {"area", "floor", "conversation_command"}:
        return False
    if intent == "DecreaseTimer":
        return seconds(slots) < (seconds(slots, "start_") or LENGTH_S)
    return not ("Volume" in intent and "name" in slots)


def cases(folder):
    for path in sorted(folder.glob("tests/en/Hass*/*.yaml")):
        if re.search(SUBJECTS, intent := path.parent.name.removeprefix("Hass")):
            for test in yaml.safe_load(path.read_bytes())["tests"]:
                for sentence in test["sentences"]:
                    yield sentence, intent, test.get("slots", {})


def scene(intent, slots):
    """The timer that is meant comes first. If the sentence picks it out, there is another."""
    name = slots.get("name", "") if "Timer" in intent and intent != "StartTimer" else ""
    length, paused = seconds(slots, "start_"), intent == "UnpauseTimer"
    timers = [(name, paused, length or LENGTH_S)]
    if name or length or intent == "CancelAllTimers":
        timers.append(("rice", paused, OTHER_LENGTH_S))
    items = {("shopping", "bread")}
    if "List" in intent and "Add" not in intent:
        items.add(item_of(slots))
    return {"timers": timers, "items": items, "volume": VOLUME}


def item_of(slots):
    return slots.get("name", "shopping").casefold(), slots["item"]


def outcome(intent, slots, before):
    (name, paused, left), *others = before["timers"]
    match intent:
        case "StartTimer":
            return {"timers": [*before["timers"], (slots.get("name", ""), False, seconds(slots))]}
        case "CancelTimer":
            return {"timers": others}
        case "CancelAllTimers":
            return {"timers": []}
        case "IncreaseTimer":
            return {"timers": [(name, paused, left + seconds(slots)), *others]}
        case "DecreaseTimer":
            return {"timers": [(name, paused, left - seconds(slots)), *others]}
        case "PauseTimer" | "UnpauseTimer":
            return {"timers": [(name, not paused, left), *others]}
        case "SetVolume":
            return {"volume": slots["volume_level"]}
        case "SetVolumeRelative":
            step = slots["volume_step"]
            return {"volume": step if isinstance(step, str) else VOLUME + step}
    return {"items": before["items"] ^ {item_of(slots)}} if "List" in intent else {}


def is_same(found, wanted):
    moved = {1: "up", 0: VOLUME, -1: "down"}[
        (found["volume"] > VOLUME) - (found["volume"] < VOLUME)
    ]
    return (
        found["items"] == wanted["items"]
        and wanted["volume"] in (found["volume"], moved)
        and len(found["timers"]) == len(wanted["timers"])
        and all(
            ours[:2] == theirs[:2] and abs(ours[2] - theirs[2]) <= SLACK_S
            for ours, theirs in zip(sorted(found["timers"]), sorted(wanted["timers"]), strict=True)
        )
    )


def told_s(reply):
    return sum(int(n) * UNITS[unit] for n, unit in re.findall(rf"(\d+) ({'|'.join(UNITS)})", reply))


def is_answered(intent, reply, before):
    match intent:
        case "TimerStatus":
            return abs(told_s(reply) - before["timers"][0][2]) <= 60 and told_s(reply) > 0
        case "GetCurrentTime":
            return bool(re.search(r"\d:\d\d", reply))
        case "GetCurrentDate":
            return f"{clock.local():%B %-d}" in reply
        case "Nevermind":
            return not reply
    return True


def verdict(intent, slots, before, after, reply):
    """`reply` is None if the device did not take the sentence."""
    if can_do(intent, slots) and reply is not None:
        wanted = before | outcome(intent, slots, before)
        if is_same(after, wanted) and is_answered(intent, reply, before):
            return "right"
    misinformed = intent == "TimerStatus" and told_s(reply or "")
    return "refused" if is_same(after, before) and not misinformed else "wrong"


async def stored(wearer):
    timers = (await wearer.get("/v1/timers"))["items"]
    names = [each["id"] for each in (await wearer.get("/v1/lists"))["items"]]
    lists = {name: (await wearer.get(f"/v1/lists/{name}"))["items"] for name in names}
    return timers, [(name, item) for name, items in lists.items() for item in items]


async def state(wearer):
    timers, items = await stored(wearer)
    return {
        "timers": [(t["label"], t["paused"], t["remaining_s"]) for t in timers],
        "items": {(name, item["item"]) for name, item in items},
        "volume": round(100 * (await wearer.get("/v1/config"))["voice"]["volume"]),
    }


async def arrange(wearer, wanted):
    timers, items = await stored(wearer)
    for timer in timers:
        await wearer.request("DELETE", f"/v1/timers/{timer['id']}")
    for name, item in items:
        await wearer.request("DELETE", f"/v1/lists/{name}/{item['id']}")
    await wearer.type(f"Volume {VOLUME} percent")
    for name, item in wanted["items"]:
        await wearer.request("POST", f"/v1/lists/{name}", json={"item": item})
    for label, _, length in wanted["timers"]:
        await wearer.request("POST", "/v1/timers", json={"seconds": length, "label": label})
    if wanted["timers"][0][1]:
        for timer in (await stored(wearer))[0]:
            await wearer.request("PATCH", f"/v1/timers/{timer['id']}", json={"paused": True})
    assert is_same(await state(wearer), wanted)


async def run():
    logging.disable()
    tally, sentences = Counter(), list(cases(public_set("OHF_INTENTS", "OHF-Voice/intents")))
    async with fake_gemini() as (folder, _):
        del os.environ["GEMINI_API_KEY"]
        async with wearing(folder / "home", "listen.mode=push") as wearer:
            for sentence, intent, slots in sentences:
                await arrange(wearer, before := scene(intent, slots))
                status, body = await wearer.type(sentence)
                reply = body["reply"] if status == 200 else None
                result = verdict(intent, slots, before, await state(wearer), reply)
                tally[can_do(intent, slots), result] += 1
                if result != ("right" if can_do(intent, slots) else "refused"):
                    print(f"{result}: {sentence} -> {reply}", file=sys.stderr)
    possible = sum(count for (can, _), count in tally.items() if can)
    missed, wrong = possible - tally[True, "right"], tally[True, "wrong"] + tally[False, "wrong"]
    note = f"({missed} of {possible})"
    return [
        Figure("Missed, of what earsight can do", 100 * missed / possible, "%", 10, note),
        Figure("Wrong actions", wrong, f"of {len(sentences)}", 0),
    ]
