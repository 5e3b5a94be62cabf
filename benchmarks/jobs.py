"""The work that `wide` times: each tool, route and command, in an order that gives it its data."""

import asyncio
import base64
import io
import json

import cv2
import numpy as np
import soundfile

from tests.fakes.interactions import answers, makes
from tests.fakes.live import calls
from tests.support import media
from tests.support.api import paired
from tests.support.installed import earsight
from tests.support.tasks import shot

NAMES = {"mcp": "timers", "tokens": "bell", "agents": "builder", "turns": "picture.jpg"}


class Jobs:
    def __init__(self, home, client, gemini, page):
        self.home, self.client, self.gemini, self.page = home, client, gemini, page
        self.tools, self.routes, self.commands_run = set(), set(), set()
        self.ids, self.names = {}, dict(NAMES)

    def all(self):
        """A name in brackets is preparation, whose time is of no interest."""
        groups = (
            self.questions,
            self.calls,
            self.requests,
            self.on_tasks,
            self.captures,
            self.rare,
            self.commands,
        )
        return {name: job for group in groups for name, job in group().items()}

    def questions(self):
        noise = np.random.default_rng(0).integers(0, 256, (750, 1000, 3), np.uint8)
        photo = cv2.imencode(".jpg", cv2.resize(noise, (4000, 3000)))[1].tobytes()
        speech = np.resize(media.speech("And then there is another thing."), 120 * media.RATE)
        return {
            "The first typed question": self.route("POST /v1/ask", text="Hello."),
            "A typed question": self.route("POST /v1/ask", text="Hello."),
            f"A 12-megapixel photo of {len(photo) / 1e6:.0f} MB": self.route(
                "POST /v1/ask", text="?", image=photo
            ),
            "A two-minute question": self.route("POST /v1/ask", audio=speech.tobytes()),
        }

    def calls(self):
        async def timers():
            for number in range(50):
                await self.tool("set_timer", seconds=3600 + number, label=f"timer {number}")()

        async def task():
            self.gemini.interactions.script.append(
                answers("Cheaper in Leeds. " * 58_000, seconds=0)
            )
            self.gemini.interactions.script.extend(answers("Soup.") for _ in range(2))  # for later
            await self.command("tasks", "start", "Find the best price.")()

        async def reading():
            self.gemini.interactions.script.extend([shot(["MILK"]), shot(["MILK"])])
            await self.tool("read_text")()

        small = {
            "look": {},
            "show_text": {"text": "Gate 4"},
            "timers": {},
            "add_to_list": {"list": "shopping", "item": "milk"},
            "read_list": {"list": "shopping"},
            "remove_from_list": {"list": "shopping", "item": "milk"},
            "undo": {},
            "device": {"do": "status"},
            "scan": {},
            "take_photo": {},
            "run_command": {"command": "wc big.txt"},
            "delete_file": {"path": "big.txt"},
            "tasks": {"id": 1},
            "remember": {"text": "I parked on level three.", "picture": True},
            "recall": {"query": "where is the car"},
            "receipt": {},
            "find_tools": {"query": "sensor 99"},
            "call_tool": {"name": "house_sensor_99", "arguments": '{"name": "HOME"}'},
            "start_task": {"request": "Plan a dinner."},
            "end_conversation": {},
        }
        return {
            "50 questions that each set a timer": timers,
            "`use_skill`, among 400": self.tool("use_skill", name="craft-399"),
            "`write_file` of 1 MB": self.tool(
                "write_file", path="big.txt", content="word " * 199_000
            ),
            "`read_file` of 1 MB": self.tool("read_file", path="big.txt"),
            "`edit_file` of 1 MB": self.tool("edit_file", path="big.txt", new="the end"),
            "`fetch_url` of 1 MB": self.tool("fetch_url", url=str(self.page)),
            "`read_text`": reading,
            "A task with a result of 1 MB": task,
            **{f"`{name}`": self.tool(name, **arguments) for name, arguments in small.items()},
        }

    def requests(self):
        listings = "status config timers lists lists/shopping calls approvals tasks schedules"
        listings += (
            " history memories privacy receipt usage phone phones picture choices voiceprint"
        )
        items = "tasks/{id} history/{id} history/{id}/markdown memories/{id}"
        items += " memories/{id}/picture.jpg"
        bodies = {
            **{f"GET /v1/{path}": {} for path in f"{listings} {items}".split()},
            "GET /openapi.json": {},
            "POST /v1/gestures": {"kind": "release"},
            "POST /v1/markdown": {"text": "# Lunch\n\n- **Soup**, and bread\n" * 200},
            "POST /v1/tasks": {"request": "Plan a lunch."},
            "POST /v1/schedules": {"request": "The news.", "repeat": "daily 07:00"},
            "POST /v1/schedules/{id}/cancel": {},
            "POST /v1/memories": {"text": "The key is under the mat."},
            "PATCH /v1/memories/{id}": {"text": "The key is in the shed."},
            "DELETE /v1/memories/{id}": {},
            "POST /v1/history/{id}/resume": {},
            "PATCH /v1/config": {"voice": {"volume": 0.9}},
            "POST /v1/pairings": {"remote": True},
            "POST /v1/say": {"text": "Hi."},
            "GET /v1/mcp/tools": {},
            "POST /v1/mcp/tools/{name}": {},
            "POST /v1/tokens": {"name": NAMES["tokens"]},
            "GET /v1/tokens": {},
            "DELETE /v1/tokens/{name}": {},
        }
        return {f"`{route}`": self.route(route, **body) for route, body in bodies.items()}

    def on_tasks(self):
        def task(kind, work):
            async def start():
                self.gemini.interactions.script.append(work)
                await self.route("POST /v1/tasks", request="Go.", kind=kind)()
                url = f"/v1/tasks/{self.ids['tasks']}"
                wanted = "running" if work.seconds else "completed"
                while (await self.client.get(url))["status"] != wanted:
                    await asyncio.sleep(0.2)

            return start

        soundfile.write(song := io.BytesIO(), media.silence(10), media.RATE, format="WAV")
        return {
            "(an agent)": task("agent", answers("Built.", seconds=0, files={"a": bytes(10**6)})),
            **self.timed("POST /v1/tasks/{id}/fetch"),
            **self.timed("GET /v1/tasks/{id}/files/{index}"),
            **self.timed("POST /v1/tasks/{id}/save", name="builder"),
            **self.timed("GET /v1/agents"),
            **self.timed("POST /v1/agents/{name}/delete"),
            "(a long task)": task("think", answers("Late.", seconds=600)),
            **self.timed("POST /v1/tasks/{id}/cancel"),
            "(a song)": task("music", makes("audio/wav", song.getvalue(), seconds=0)),
            **self.timed("POST /v1/tasks/{id}/play"),
        }

    def captures(self):
        async def a_long_note():
            (folder := self.home / "workspace/notes").mkdir(exist_ok=True)
            line = "- [0:00:01] And then there is another thing that we have to talk about.\n"
            (folder / "2027-01-04_12-00_1799064000000.md").write_text("# Long\n" + line * 4000)
            self.gemini.interactions.script.append(answers("It was long."))

        bodies = {
            "POST /v1/photos": {},
            **{f"GET /v1/{path}": {} for path in ["photos", "photos/{id}", "notes", "notes/{id}"]},
            "POST /v1/notes/{id}/summary": {},
            "PUT /v1/notes/{id}": {"markdown": "# Short"},
            "DELETE /v1/notes/{id}": {},
            "DELETE /v1/photos/{id}": {},
        }
        timed = {f"`{route}`": self.route(route, **body) for route, body in bodies.items()}
        return {"(four hours of notes)": a_long_note, **timed}

    def rare(self):
        async def first_event():
            async with self.client.http.get("/v1/events") as stream:
                await stream.content.readline()

        async def pairing():
            await paired(self.client)

        async def a_turn():
            turns = (await self.client.get(f"/v1/history/{self.ids['history']}"))["turns"]
            self.ids["turns"] = turns[2]["id"]  # the one with the photo

        self.routes |= {"GET /v1/events", "POST /pair"}
        return {
            "(a turn)": a_turn,
            "`GET /v1/turns/{id}/{name}`": self.route("GET /v1/turns/{id}/{name}"),
            "`GET /v1/events`, to the first": first_event,
            "`POST /pair`": pairing,
            "(the phones)": self.route("GET /v1/phones"),
            "`DELETE /v1/phones/{id}`": self.route("DELETE /v1/phones/{id}"),
            "(a request)": self.tool("start_task", request="Dig.", kind="research"),
            "(the requests)": self.route("GET /v1/approvals"),
            "`POST /v1/approvals/{id}`": self.route("POST /v1/approvals/{id}", approve=False),
            "`POST /v1/devices/trial`": self.route("POST /v1/devices/trial"),
        }

    def commands(self):
        lines = "status, skills, tasks, history, memories, usage, approve, page, doctor, ask Hello"
        return {
            **{f"`earsight {line}`": self.command(*line.split()) for line in lines.split(", ")},
            "`go_private`": self.tool("go_private", answered=False),
            "`PUT /v1/privacy`": self.route("PUT /v1/privacy", private=False),
            "`DELETE /v1/history/{id}`": self.route("DELETE /v1/history/{id}"),
            "`forget`": self.tool("forget", minutes=1),
            "`POST /v1/forget`": self.route("POST /v1/forget", minutes=60),
            "`earsight forget`": self.command("forget", "1h"),
        }

    def timed(self, route, remark="", /, **fields):
        return {f"`{route}`{remark}": self.route(route, **fields)}

    def route(self, route, /, **fields):
        """`{id}` is that of the item last made or listed there."""
        method, path = route.split()
        kind = path.split("/")[-1 if path.count("/") == 1 else 2]
        body = {
            k: base64.b64encode(v).decode() if type(v) is bytes else v for k, v in fields.items()
        }
        data = None if method in ("GET", "DELETE") else json.dumps(body).encode()
        self.routes.add(route.replace("shopping", "{name}").partition("?")[0])

        async def request():
            url = path.format(id=self.ids.get(kind), index=0, name=self.names.get(kind))
            async with self.client.http.request(method, url, data=data) as response:
                content = await response.read()
                assert response.ok, (route, content)
            if content.startswith(b"{") and "{id}" not in path and b'"id"' in content:
                answer = json.loads(content)
                self.ids[kind] = (answer.get("items") or [answer])[-1].get("id")

        return request

    def tool(self, name, /, *, answered=True, **arguments):
        self.tools.add(name)

        async def call():
            self.gemini.script.append(calls(name, arguments, seconds=0.01))
            await self.client.type("Do it.")
            response = self.gemini.responses[-1]
            assert not answered or "output" in response["response"], response

        return call

    def command(self, *words):
        self.commands_run.add(words[0])

        async def execute():
            done = await earsight(self.home, *words)
            assert done.status == 0, done

        return execute
