"""One connection to the fake: it checks what arrives, and finds the turns in it."""

import asyncio
import base64
import json
import socket
import struct
from collections import Counter

from websockets import ConnectionClosed

from tests.fakes import live_rules as rules
from tests.fakes.live_rules import require
from tests.fakes.live_turn import Turn, now

FRAME_TOKENS = 272


def decoded(blob):
    return base64.urlsafe_b64decode(blob["data"])


class Session:
    def __init__(self, server, ws, setup):
        self.server, self.ws, self.setup = server, ws, setup
        self.model = setup["model"].rpartition("/")[2]
        self.opened_at = now()
        self.handle = setup.get("sessionResumption", {}).get("handle")
        detection = setup.get("realtimeInputConfig", {}).get("automaticActivityDetection", {})
        self.manual = detection.get("disabled", False)
        coverage = setup.get("realtimeInputConfig", {}).get("turnCoverage")
        self._counts_silence = coverage == "TURN_INCLUDES_ALL_INPUT"
        self._is_speech = None if self.manual else server.speech_detector()
        self._padding = 32 * detection.get("prefixPaddingMs", 300) + 2
        self._between = bytearray()  # sound since the last turn
        self.silence_s = detection.get("silenceDurationMs", 800) / 1000
        self.instruction = "".join(
            p["text"] for p in setup.get("systemInstruction", {}).get("parts", [])
        )
        self.prompt_chars = len(json.dumps([self.instruction, setup.get("tools")], separators=",:"))
        self.context = Counter(TEXT=300 + self.prompt_chars // 4, AUDIO=222)
        self.issued = {}  # call id -> (name, turn)
        self.open = True
        self.received_at = now()
        self._hearing = self._answering = self._task = None
        self._notes, self._frames = [], []
        self._quiet_s = 0.0
        self._frame_at = -1e9

    async def send(self, message):
        try:
            if self.model.startswith(rules.THREE_EIGHT) and "serverContent" in message:
                await self.ws.send(b"{}")
            await self.ws.send(
                message if isinstance(message, str) else json.dumps(message).encode()
            )
        except ConnectionClosed:
            pass

    async def checkpoint(self):
        handle = f"secret-handle-{len(self.server.handles)}"
        self.server.handles[handle] = self
        await self.send({"sessionResumptionUpdate": {"newHandle": handle, "resumable": True}})

    async def close(self, code=1011, reason="Internal error encountered."):
        self.open = False
        await asyncio.shield(self.ws.close(code, reason))

    def reset(self):
        self.open = False
        raw = self.ws.transport.get_extra_info("socket")
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.ws.transport.abort()

    def go_deaf(self):
        """A half-open socket: the kernel still acknowledges, and nobody reads."""
        self.ws.transport.pause_reading()

    def closes_turn_at_call(self, name):
        declared = next((d for d in rules.declarations(self.setup) if d["name"] == name), {})
        blocks_by_default = self.model == rules.THREE_ONE or "2.5" in self.model
        blocks = declared.get("behavior", "BLOCKING" if blocks_by_default else None) == "BLOCKING"
        return not blocks and not rules.thinks_in_background(self.model, self.setup)

    async def run(self):
        try:
            async for raw in self.ws:
                if not self.open:
                    break
                require(isinstance(raw, str), "clients send text frames")
                self.received_at = now()
                self.server.bytes_received += len(raw)
                ((kind, body),) = rules.camel(json.loads(raw)).items()
                handlers = {
                    "realtimeInput": self._realtime,
                    "clientContent": self._client_content,
                    "toolResponse": self._tool_response,
                }
                require(kind in handlers, f"message {kind}")
                await handlers[kind](body)
        finally:
            self.open = False
            if self._task:
                self._task.cancel()

    async def _realtime(self, body):
        ((kind, value),) = body.items()
        require(kind != "mediaChunks", "", "realtime_input.media_chunks is deprecated.")
        require(kind != "audioStreamEnd" or not self.manual, "audioStreamEnd with manual activity")
        require(not kind.startswith("activity") or self.manual, "activity with server detection")
        if self.manual:
            require((self._hearing is None) == (kind == "activityStart"), f"{kind} out of place")
        if kind == "activityStart":
            if self.server.refuses_manual:
                return await self.close(1007, rules.INVALID)
            await self._begin()
        elif kind == "audio":
            await self._audio(value)
        elif kind == "video":
            self._frame(value)
        elif kind == "activityEnd" or (self.model == rules.THREE_ONE and self._hearing):
            self._finish()
        return None

    async def _audio(self, blob):
        pcm = decoded(blob)
        require(blob["mimeType"] == "audio/pcm;rate=16000", "audio type")
        require(len(pcm) > 0 and len(pcm) % 2 == 0, "audio of a broken length")
        require(len(pcm) <= 3200, "audio over 100 ms")
        loud = not self.manual and self._is_speech(pcm)
        if loud and not self._hearing:
            await self._begin()
        if self._hearing:
            self._hearing.audio += pcm
            self._quiet_s = 0 if loud else self._quiet_s + len(pcm) / 32_000
            if not self.manual and self._quiet_s >= self.silence_s:
                self._finish()
        else:
            self._between += pcm
            if not self._counts_silence:  # only the padding before speech goes into a turn
                del self._between[: -self._padding]

    def _frame(self, blob):
        require(now() - self._frame_at >= self.server.frame_gap_s, "over one frame a second")
        self._frame_at = now()
        self._picture(blob)

    def _picture(self, blob):
        data = decoded(blob)
        magic = {"image/jpeg": b"\xff\xd8", "image/png": b"\x89P"}.get(blob["mimeType"])
        require(data[:2] == magic, "a picture that is not what its type says")
        self.context["IMAGE"] += FRAME_TOKENS
        self.server.pictures.append((now(), data))
        self._frames.append(data)

    async def _client_content(self, body):
        require(not (self.manual and self._hearing), "text inside a bracket")
        texts = []
        for turn in body.get("turns", []):
            require(turn.get("role") in ("user", "model"), "a turn's role")
            for part in turn["parts"]:
                if "inlineData" in part:
                    self._picture(part["inlineData"])
                texts += [part["text"]] if "text" in part else []
        self.context["TEXT"] += len("".join(texts)) // 4
        if not body.get("turnComplete"):
            await self._cut_off()
            self._notes += texts
            return
        await self._begin()
        self._hearing.text = " ".join(texts)
        self._finish()

    async def _tool_response(self, body):
        for response in body["functionResponses"]:
            rules.check_function_response(self.model, self.setup, response)
            name, turn = self.issued.get(response["id"], (None, None))
            require(name == response["name"], "a result for a call that was not made here")
            self.context["TEXT"] += len(json.dumps(response["response"])) // 4
            for part in response.get("parts", []):
                self.server.pictures.append((now(), decoded(part["inlineData"])))
            self.server.responses.append(response)
            turn.round_trip_s = self.received_at - turn.called_at
            if (result := turn.open_calls.pop(response["id"], None)) and not result.done():
                result.set_result(response)

    async def _cut_off(self):
        if self._task and not self._task.done():
            self._task.cancel()
            if not self._answering.completed:
                self.server.interruptions += 1
                await self._answering.interrupt()

    async def _begin(self):
        await self._cut_off()
        self._hearing = Turn(self, audio=self._between)
        self._between = bytearray()
        self._quiet_s = 0.0

    def _finish(self):
        turn, self._hearing = self._hearing, None
        turn.ended_at, turn.notes, turn.frames = now(), self._notes, self._frames
        self._notes, self._frames = [], []
        self.context["AUDIO"] += round(len(turn.audio) / 32_000 * 25)
        self._answering = turn
        self._task = self.server.answer(turn)
