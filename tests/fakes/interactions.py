"""Gemini's Interactions API, served beside Live.

A test scripts it with one `Work` for each create, and with `trouble` for the next requests of a
kind. Unscripted, a create gets what `otherwise` makes of it, or a 503. A request that the real
service would refuse is also noted in `refusals`.
"""

import asyncio
import base64
import json
import logging
import re
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.fakes import interactions_rules as rules
from tests.fakes.interactions_rules import require
from tests.fakes.live_turn import now

USAGE = {"total_input_tokens": 1000, "total_output_tokens": 150, "total_thought_tokens": 50}
QUOTA = (
    "You exceeded your current quota, please check your plan and billing details. For more "
    "information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits."
)
_QUIET = logging.Logger("fake", logging.CRITICAL)


@dataclass
class Work:
    steps: list = field(default_factory=list)
    status: str = "completed"
    seconds: float = 3
    """How long it works. A test may change it meanwhile."""
    more: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    """What an agent leaves in its workspace."""
    fault: str = ""
    """After it is taken: `reset`, `500`, `slow` (waits for `release`) or `cut` (a stream)."""
    release: asyncio.Event = field(default_factory=asyncio.Event)


def output(*content):
    return {"type": "model_output", "content": list(content)}


def answers(text, **options):
    return Work([output({"type": "text", "text": text})], **options)


def makes(mime_type, data, **options):
    part = {"type": mime_type.partition("/")[0], "mime_type": mime_type}
    return Work([output(part | {"data": base64.b64encode(data).decode()})], **options)


def uses(name, **arguments):
    call = {"type": "function_call", "id": f"call-{name}", "name": name, "arguments": arguments}
    return Work([call], "requires_action")


def error(status, code, message="No.", **headers):
    body = {"error": {"code": code, "message": message}}
    return web.json_response(body, status=status, headers=headers)


def zero_limit(model):
    metric = "generativelanguage.googleapis.com/generate_content_free_tier_requests"
    line = f"* Quota exceeded for metric: {metric}, limit: 0, model: {model}"
    return f"{QUOTA}\n{line}\nPlease retry in 25.4s."


def exhausted(message):
    body = {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED"}}
    return web.json_response(body, status=429)


@dataclass
class Tier:
    """What the key may use, in both APIs. The free tier has no Search, and lacks some models."""

    search: bool = True
    lacks: set = field(default_factory=set)

    def refusal(self, model, searches):
        if model in self.lacks:
            return zero_limit(model)
        return QUOTA if searches and not self.search else None


@dataclass
class Held:
    id: str
    request: dict
    work: Work
    began_at: float
    environment: str = ""
    cancelled: bool = False

    @property
    def status(self):
        if self.cancelled:
            return "cancelled"
        return self.work.status if now() >= self.began_at + self.work.seconds else "in_progress"

    @property
    def content(self):
        return [part for step in self.request.get("input", []) for part in step.get("content", [])]

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.content)

    @property
    def media(self):
        return [base64.b64decode(part["data"]) for part in self.content if "data" in part]

    @property
    def tools(self):
        return {tool.get("name", tool["type"]): tool for tool in self.request.get("tools", [])}

    def body(self):
        body = {"id": self.id, "status": self.status, "object": "interaction"}
        body |= {"environment_id": self.environment} if self.environment else {}
        if self.status == "in_progress":
            thought = {"type": "thought", "summary": [{"type": "text", "text": "Comparing shops."}]}
            return body | ({"steps": [thought]} if now() > self.began_at + 0.2 else {})
        steps = [*self.request.get("input", []), *([] if self.cancelled else self.work.steps)]
        return body | {"steps": steps, "usage": USAGE} | self.work.more


class FakeInteractions:
    def __init__(self, key, refusals):
        self.tier = Tier()
        self.script = deque()
        self.otherwise = None
        """Given the body of a create, it returns the `Work`."""
        self.trouble = defaultdict(deque)
        """Responses to give first, under the name of a handler, such as `create` or `get`."""
        self.requests = []  # (when, handler)
        self.created = []
        self.sizes = []  # of each create
        self.held, self.environments, self.agents = {}, {}, {}
        self._key, self._refusals = key, refusals
        self._server = None

    def protocol(self):
        self._server = self._server or web.Server(
            self._handle,
            request_factory=lambda *parts: web.BaseRequest(
                *parts, asyncio.get_running_loop(), client_max_size=20 * 10**6
            ),
            handler_cancellation=True,
            access_log=None,
            logger=_QUIET,
        )
        return self._server()

    def times(self, handler):
        return [at for at, name in self.requests if name == handler]

    async def close(self):
        if self._server:
            for connection in self._server.connections:
                if connection.transport:
                    connection.transport.abort()
            await self._server.shutdown(1)

    async def _handle(self, request):
        routes = {
            "POST interactions": self.create,
            "GET interactions/([^/]+)": self.get,
            "POST interactions/([^/]+)/cancel": self.cancel,
            "DELETE (interactions|environments|agents)/([^/]+)": self.delete,
            "GET environments/([^/]+)/files/workspace/?(.*)": self.files,
            "POST agents": self.save_agent,
        }
        line = f"{request.method} {request.path.removeprefix('/v1beta/')}"
        try:
            await request.read()
            found = [(m, h) for route, h in routes.items() if (m := re.fullmatch(route, line))]
            require(found, f"no route for {line}")
            ((match, handler),) = found
            self.requests.append((now(), handler.__name__))
            if request.headers.get("x-goog-api-key") != self._key:
                return error(401, "authentication", "API key not valid.")
            if trouble := self.trouble[handler.__name__]:
                return trouble.popleft()
            return await handler(request, *match.groups())
        except (rules.Invalid, KeyError, ValueError) as refusal:
            self._refusals.append(repr(refusal))
            return error(400, "invalid_request", str(refusal))

    async def create(self, request):
        self.sizes.append(request.content_length)
        rules.check_create(body := await request.json())
        known = {*rules.MODELS, rules.RESEARCH, rules.ANTIGRAVITY, *self.agents}
        if (model := body.get("model", body.get("agent"))) not in known:
            return error(404, "model_not_found")
        if refusal := self.tier.refusal(model, {"type": "google_search"} in body.get("tools", [])):
            return exhausted(refusal)
        previous, environment = body.get("previous_interaction_id"), body.get("environment", "")
        lost_environment = isinstance(environment, str) and environment not in (
            "",
            *self.environments,
        )
        if lost_environment or (previous and previous not in self.held):
            return error(404, "not_found")
        self._check_chain(body, self.held.get(previous))
        if not (self.script or self.otherwise):
            return error(503, "service_unavailable")
        held = self._take(body, self.script.popleft() if self.script else self.otherwise(body))
        if held.work.fault == "slow":
            await held.work.release.wait()
        if held.work.fault == "reset":
            request.transport.abort()
        if held.work.fault == "500":
            return error(500, "api_error")
        if body.get("stream"):
            return await self._stream(request, held)
        require(body.get("background"), "a plain request is closed after a minute")
        return web.json_response(held.body() | {"status": "in_progress", "steps": None})

    async def get(self, _, id):
        return (
            web.json_response(self.held[id].body()) if id in self.held else error(404, "not_found")
        )

    async def cancel(self, _, id):
        if id not in self.held:
            return error(404, "not_found")
        if self.held[id].status != "in_progress" or not self.held[id].request.get("background"):
            return error(400, "failed_precondition")
        self.held[id].cancelled = True
        return web.json_response(self.held[id].body())

    async def delete(self, _, things, id):
        store = self.held if things == "interactions" else getattr(self, things)
        return error(404, "not_found") if store.pop(id, None) is None else web.json_response({})

    async def files(self, request, environment, path):
        if (files := self.environments.get(environment)) is None:
            return error(404, "not_found")
        if request.query.get("alt") == "media":
            return web.Response(body=files[path])
        require(request.query["recursive"] == "true", "the listing leaves folders out")
        listed = [
            {"path": f"workspace/{name}", "type": "file", "size_bytes": str(len(content))}
            for name, content in files.items()
        ]
        start = int(request.query.get("page_token", 0))
        more = {"next_page_token": str(start + 2)} if listed[start + 2 :] else {}
        return web.json_response({"files": listed[start : start + 2]} | more)

    async def save_agent(self, request):
        rules.only(body := await request.json(), "id base_agent environment")
        require(body["base_agent"] == rules.ANTIGRAVITY, "not a base agent")
        if body["environment"] not in self.environments:
            return error(404, "not_found")
        self.environments[copy := f"copy-{body['id']}"] = dict(
            self.environments[body["environment"]]
        )
        self.agents[body["id"]] = body
        return web.json_response({"id": body["id"], "environment_id": copy})

    def _check_chain(self, body, previous):
        require(not previous or previous.status != "in_progress", "the previous is in progress")
        steps = previous.work.steps if previous else []
        waiting = {step["id"] for step in steps if step["type"] == "function_call"}
        waiting -= {step["call_id"] for step in steps if step["type"] == "function_result"}
        answered = {step["call_id"] for step in body.get("input", []) if "call_id" in step}
        require(answered == waiting, "results that do not match the open calls")
        token = previous.work.more.get("continuation_token") if previous else None
        require(body.get("continuation_token") == token, "the wrong continuation")

    def _take(self, body, work):
        number = len(self.created) + 1
        held = Held(f"v1_{number}" if body.get("store", True) else "", body, work, now())
        if environment := body.get("environment"):
            held.environment = environment if isinstance(environment, str) else f"env-{number}"
            self.environments.setdefault(held.environment, {}).update(work.files)
        self.created.append(held)
        if held.id:
            self.held[held.id] = held
        return held

    async def _stream(self, request, held):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def send(kind, **event):
            data = json.dumps({"event_type": kind, **event})
            await response.write(f"event: {kind}\ndata: {data}\n\n".encode())

        await send("interaction.created", interaction={"id": held.id, "status": "in_progress"})
        await send("interaction.status_update", interaction_id=held.id, status="in_progress")
        await asyncio.sleep(held.work.seconds / 2)
        if held.work.fault == "cut":
            request.transport.abort()
            return response
        await asyncio.sleep(held.work.seconds / 2)
        for index, step in enumerate(held.work.steps):
            await send("step.start", index=index, step={"type": step["type"]})
            for part in step["content"]:
                await send("step.delta", index=index, delta=part)
            await send("step.stop", index=index)
        ending = {"id": held.id, "status": held.work.status, "usage": USAGE} | held.work.more
        await send("interaction.completed", interaction=ending)
        await response.write(b"event: done\ndata: [DONE]\n\n")
        return response
