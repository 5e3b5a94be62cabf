"""A Gemini Live server on loopback TLS, for the unmodified SDK.

A test scripts it with one async function for each question. What it refuses is kept in
`refusals`, so that a client which recovers from its own mistake still fails the test.
"""

import asyncio
import json
import logging
import socket
import ssl
from collections import Counter, deque
from contextlib import suppress
from functools import partial

import numpy as np
import trustme
from websockets import ConnectionClosed
from websockets.asyncio.server import serve

from tests.fakes import live_rules as rules
from tests.fakes.front import Front
from tests.fakes.interactions import FakeInteractions
from tests.fakes.live_rules import Refusal, require
from tests.fakes.live_session import Session
from tests.fakes.live_turn import MODEL_DELAY_S, now

KEY = "secret-fake-key"
TOKEN_PREFIX = "auth_tokens/"
DEFAULT_REPLY = "Here you are."

_DEVELOPER = "/ws/google.ai.generativelanguage.{}.GenerativeService.BidiGenerateContent"
_VERTEX = "/ws/google.cloud.aiplatform.v1beta1.LlmBidiService/BidiGenerateContent"
_QUIET = logging.Logger("fake", logging.CRITICAL)


def says(text, seconds=1.0):
    return lambda turn: turn.say(text, seconds)


def calls(name, args=None, then="All set.", seconds=1.0):
    async def script(turn):
        await turn.call(name, args)
        await turn.say(then, seconds)

    return script


def by_loudness():
    return lambda pcm: np.frombuffer(pcm, "<i2").std() > 300


class FakeLive:
    def __init__(self, folder):
        self.script = deque()
        self.otherwise = says(DEFAULT_REPLY)
        self.on_setup = deque()
        """Each is given one new connection's socket, in place of `setupComplete`."""
        self.upgrade_statuses = deque()
        """Each is the HTTP status with which one new connection is turned away."""
        self.key = KEY
        self.token_uses = 1
        self.models = set(rules.MODELS)
        self.setup_delay_s, self.model_delay_s = 0.12, MODEL_DELAY_S
        self.frame_gap_s = 1.0
        self.speech_detector = by_loudness
        """Makes, for each connection with server turns, what judges its chunks of sound."""
        self.refuses_manual = False
        self.connects, self.sessions, self.turns, self.refusals = [], [], [], []
        self.responses, self.pictures, self.audio_sent_at = [], [], []
        self.handles, self.spent_tokens = {}, Counter()
        self.bytes_received = self.setup_bytes = self.interruptions = 0
        self.interactions = FakeInteractions(KEY, self.refusals)
        self.tier = self.interactions.tier
        self._tasks = []
        authority = trustme.CA()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(self._tls)
        self._ca_file = folder / "fake-ca.pem"
        authority.cert_pem.write_to_path(self._ca_file)

    @property
    def environment(self):
        url = f"https://127.0.0.1:{self.port}"
        return {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GOOGLE_VERTEX_BASE_URL": url,
            "SSL_CERT_FILE": str(self._ca_file),
        }

    @property
    def session(self):
        return self.sessions[-1]

    @property
    def connected(self):
        return any(session.open for session in self.sessions)

    @property
    def listening(self):
        return self._server.is_serving()

    def forget(self):
        """Drop the record so far, for a long run."""
        for ws in self._sockets:
            ws.transport.abort()
        for task in self._tasks:
            task.cancel()
        records = self.connects, self.sessions, self.turns, self.responses, self.pictures
        for record in (*records, self.audio_sent_at, self.handles, self._sockets, self._tasks):
            record.clear()

    async def __aenter__(self):
        self._reserved = socket.socket()  # keeps the port ours while connections are refused
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port = self._reserved.getsockname()[1]
        self._sockets = []
        await self.listen()
        return self

    async def __aexit__(self, *_):
        self.refuse_connections()
        for ws in self._sockets:
            ws.transport.abort()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.interactions.close()
        await self._server.wait_closed()
        self._reserved.close()
        for task in self._tasks:
            if not task.cancelled():
                task.result()  # a script's own assertions

    async def listen(self):
        self._server = await serve(
            self._handle, "127.0.0.1", self.port, ssl=self._tls, reuse_port=True,
            create_connection=partial(Front, self.interactions.protocol),
            process_request=self._turn_away, max_size=None,
            ping_interval=None, close_timeout=1, logger=_QUIET,
        )  # fmt: skip

    def _turn_away(self, ws, _):
        if not self.upgrade_statuses:
            return None
        status = self.upgrade_statuses.popleft()
        return ws.respond(status, json.dumps({"error": {"message": f"Refused with {status}."}}))

    async def _listen_again(self, after_s):
        await asyncio.sleep(after_s)
        await self.listen()

    def refuse_connections(self, for_s=None):
        if for_s:
            self._tasks.append(asyncio.create_task(self._listen_again(for_s)))
        self._server.close(close_connections=False)

    def answer(self, turn):
        self.turns.append(turn)
        script = self.script.popleft() if self.script else self.otherwise
        self._tasks.append(asyncio.create_task(script(turn)))
        return self._tasks[-1]

    async def _handle(self, ws):
        self._sockets.append(ws)
        with suppress(ConnectionClosed):
            try:
                await self._serve(ws)
            except Refusal as refusal:
                self.refusals.append(str(refusal))
                await ws.close(refusal.code, refusal.reason[:123])

    async def _serve(self, ws):
        setup = rules.camel(json.loads(raw := await ws.recv()))["setup"]
        self.setup_bytes += len(raw)
        self.connects.append((now(), setup))
        self._check_access(ws.request, setup["model"])
        rules.check_setup(model := setup["model"].rpartition("/")[2], setup)
        if refusal := self.tier.refusal(model, {"googleSearch": {}} in setup.get("tools", [])):
            await ws.close(1011, refusal[:123])  # all that a close frame holds
            return
        if self.on_setup:
            await self.on_setup.popleft()(ws)
            return
        session = Session(self, ws, setup)
        await asyncio.sleep(self.setup_delay_s)
        if session.handle:
            if not (earlier := self.handles.get(session.handle)):
                await ws.close(1008, "BidiGenerateContent session not found")
                return
            require(not earlier.open, "resumed while open", "Internal error encountered.", 1011)
            session.instruction, session.context = earlier.instruction, earlier.context.copy()
        self.sessions.append(session)
        await session.send({"setupComplete": {}})
        await session.run()

    def _check_access(self, request, model):
        key = request.headers.get("x-goog-api-key", "")
        if key.startswith(TOKEN_PREFIX):
            served = [_DEVELOPER.format("v1alpha") + "Constrained"]
            self.spent_tokens[key] += 1
            fresh = self.spent_tokens[key] <= self.token_uses
            require(fresh, "", "Token has been used too many times", 1011)
        else:
            served = [_DEVELOPER.format("v1beta"), _DEVELOPER.format("v1alpha"), _VERTEX]
            require(key == self.key, "", "API key not valid. Please pass a valid API key.")
        known = request.path in served and model.rpartition("/")[2] in self.models
        unknown = f"{model} is not found for API version"
        if request.path == _VERTEX:
            unknown = f"Publisher Model `{model}` was not found"
        require(known, request.path, unknown, 1008)
