"""Sixteen faults that a Live client meets, each thrown at a spoken question about a new view.

The tests run them on the fast clock, and the benchmarks in real time.
"""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.fakes.live import DEFAULT_REPLY, says
from tests.support import media
from tests.support.wearer import until, wearing

QUESTION = "Tell me what this is, and then please order two more of them for tomorrow morning."
ANSWER = "Here is your answer."
RECEIPT = "order 4417 placed"
FAULTS = {}


@dataclass
class Shop:
    """A web page with an effect, which takes as long as its address says."""

    url: str = ""
    started: int = 0
    finished: int = 0

    async def handle(self, request):
        self.started += 1
        await asyncio.sleep(float(request.query["s"]))
        self.finished += 1
        return web.Response(text=RECEIPT)

    def order(self, turn, seconds):
        return turn.start_call("fetch_url", {"url": f"{self.url}?s={seconds}"}, id="x")


@asynccontextmanager
async def open_shop():
    shop = Shop()
    async with RawTestServer(shop.handle, host="127.0.0.1") as server:
        shop.url = str(server.make_url("/order"))
        shop.settings = [
            "tools.fetch_url.policy=allow",
            f"fetch.private_hosts=['127.0.0.1:{server.port}']",
        ]
        yield shop


def fault(started=0, finished=0, *, outage=False):
    """The fault begins with the question. The counts are what the shop should see.

    The question is a follow-up. But only one with the wake word may wait out an `outage`.
    """

    def register(script):
        FAULTS[script.__name__] = (script, (started, finished), outage)
        return script

    return register


async def survives(name, gemini, home):
    """Return what was lost to the fault."""
    script, expected, outage = FAULTS[name]
    async with open_shop() as shop, wearing(home, *shop.settings) as wearer:
        await wearer.ask()
        await wearer.answered()
        gemini.otherwise = lambda turn: turn.say("It is ordered." if turn.text else ANSWER)
        wearer.glasses.view = view = media.picture("SOAP")
        await asyncio.sleep(1.5)
        asking = wearer.ask(QUESTION) if outage else wearer.say(QUESTION)
        await asyncio.gather(asking, script(gemini, shop, wearer))
        await until(lambda: wearer.heard(ANSWER), 90)
        await asyncio.sleep(5)
        await wearer.reaches("asleep")
        turns, answers = gemini.turns[1:], wearer.heard(ANSWER)
        told = str([gemini.responses, wearer.told, [(turn.notes, turn.text) for turn in turns]])
        gemini.otherwise = says(DEFAULT_REPLY)
        await wearer.ask()
        await wearer.answered()
        whole = [turn for turn in turns if media.holds(turn.audio, media.speech(QUESTION))]
        checks = {
            "the question": whole,
            "its picture": whole and whole[-1].frames == [view],
            "the answer": answers == 1,
            "one effect": (shop.started, shop.finished) == expected,
            "the tool's result": not shop.finished or RECEIPT in told,
            "the next question": wearer.heard(DEFAULT_REPLY) == 2,
            "a clean status": await wearer.problems() == {},
        }
    return [what for what, kept in checks.items() if not kept]


@fault()
async def go_away(gemini, shop, wearer):
    session = gemini.session
    await asyncio.sleep(1)
    await session.send({"goAway": {"timeLeft": "2s"}})
    await asyncio.sleep(2)
    await session.close(1000, "")


@fault()
async def tcp_reset(gemini, shop, wearer):
    await asyncio.sleep(2)
    gemini.session.reset()


def closes_during(shop, seconds):
    async def script(turn):
        await shop.order(turn, seconds)
        await asyncio.sleep(1)
        await turn.session.close()

    return script


@fault(1, 1)
async def close_during_a_tool(gemini, shop, wearer):
    gemini.script.append(closes_during(shop, 3))


@fault(1, 1)
async def tool_ends_in_the_gap(gemini, shop, wearer):
    gemini.setup_delay_s = 0.3
    gemini.script.append(closes_during(shop, 1.2))


@fault(1, 1)
async def call_sent_again_after_a_close(gemini, shop, wearer):
    async def orders_again(turn):
        await (await shop.order(turn, 3))[1]
        await turn.say(ANSWER)

    gemini.script.extend([closes_during(shop, 3), orders_again])


@fault()
async def handle_rejected(gemini, shop, wearer):
    gemini.handles.clear()
    await gemini.session.close()
    await until(lambda: gemini.connects[-1][1]["sessionResumption"].get("handle"), 5)


@fault(1, 1)
async def call_repeated_while_running(gemini, shop, wearer):
    async def script(turn):
        await shop.order(turn, 1)
        await asyncio.sleep(0.3)
        await (await shop.order(turn, 1))[1]
        await turn.say(ANSWER)

    gemini.script.append(script)


@fault(1, 1)
async def call_repeated_after_its_answer(gemini, shop, wearer):
    async def script(turn):
        await (await shop.order(turn, 0))[1]
        await turn.say("Ordered.")
        await asyncio.sleep(0.5)
        await (await shop.order(turn, 0))[1]
        await turn.say(ANSWER)

    gemini.script.append(script)


@fault(1, 0)
async def call_cancelled(gemini, shop, wearer):
    async def script(turn):
        await shop.order(turn, 3)
        await asyncio.sleep(1)
        await turn.cancel("x")
        await turn.say(ANSWER)

    gemini.script.append(script)


@fault(1, 0)
async def call_cancelled_by_speech(gemini, shop, wearer):
    async def script(turn):
        await (await shop.order(turn, 3))[1]

    gemini.script.append(script)
    await until(lambda: shop.started)
    await wearer.say("No, wait.")


@fault(outage=True)
async def connections_refused_for_20_s(gemini, shop, wearer):
    await asyncio.sleep(2)
    gemini.refuse_connections(for_s=20)
    gemini.session.reset()


@fault()
async def half_open_socket(gemini, shop, wearer):
    await asyncio.sleep(2)
    gemini.session.go_deaf()


@fault(outage=True)
async def no_setup_complete(gemini, shop, wearer):
    await asyncio.sleep(2)
    gemini.on_setup.append(lambda ws: ws.wait_closed())
    await gemini.session.close()


async def sends(gemini, frame):
    await asyncio.sleep(2)
    await gemini.session.send(frame)


@fault()
async def unknown_field(gemini, shop, wearer):
    await sends(gemini, {"serverContent": {"new": 1}, "usageMetadata": {"new": 1}, "new": 1})


@fault()
async def unknown_message(gemini, shop, wearer):
    await sends(gemini, {"futureMessage": {"a": 1}})


@fault()
async def malformed_json(gemini, shop, wearer):
    await sends(gemini, '{"serverContent": {')
