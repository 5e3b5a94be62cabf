"""One question as the fake received it, and the moves with which a script answers it."""

import asyncio
import base64
import itertools
import random
from dataclasses import dataclass, field
from functools import lru_cache

from tests.fakes import live_rules as rules

BYTES_PER_S = 48_000
CHUNK = 9600
MODEL_DELAY_S = 0.5
_call_ids = itertools.count(1)


def now():
    return asyncio.get_running_loop().time()


@lru_cache(16)
def voice_for(text, seconds):
    """Quiet noise that is the same for the same text, so that a test can find it again."""
    noise = random.Random(text).randbytes(round(seconds * BYTES_PER_S) // 2)
    return b"".join(bytes((low, 0)) for low in noise)


@dataclass(eq=False)
class Turn:
    session: object = field(repr=False)
    began_at: float = field(default_factory=now)
    ended_at: float | None = None
    audio: bytearray = field(default_factory=bytearray, repr=False)
    text: str | None = None
    frames: list = field(default_factory=list, repr=False)
    notes: list = field(default_factory=list)
    transcript: str = "What am I looking at?"
    billed: int = 0
    completed: bool = False
    called_at: float = 0.0
    round_trip_s: float = 0.0
    """Of the last call: from sending it until its result arrived."""
    open_calls: dict = field(default_factory=dict, repr=False)
    _thought: bool = False
    _plays_until: float = 0.0
    _spoken_s: float = 0.0
    _generations: int = 1

    async def content(self, **content):
        await self.session.send({"serverContent": content})

    async def think(self):
        """What comes before any output, once."""
        if self._thought:
            return
        self._thought = True
        if self.text is None:
            await self.content(inputTranscription={"text": self.transcript})
        await asyncio.sleep(self.session.server.model_delay_s)
        if "2.5" in self.session.model:
            await self.content(modelTurn={"parts": [{"text": "**Thinking**", "thought": True}]})
        else:
            await self.content()

    async def speak(self, text, seconds=1.0, pcm=None):
        """Audio comes five times faster than it plays, and the first chunk is two bytes."""
        await self.think()
        pcm = voice_for(text, seconds) if pcm is None else pcm
        self.session.context["TEXT"] += len(text) // 4
        self._spoken_s += len(pcm) / BYTES_PER_S
        self._plays_until = max(self._plays_until, now()) + len(pcm) / BYTES_PER_S
        transcript = {"outputTranscription": {"text": text}}
        if "2.5" in self.session.model or not pcm:
            await self.content(**transcript)
            transcript = {}
        for start, end in itertools.pairwise([0, *range(2, len(pcm), CHUNK), len(pcm)]):
            if blob := base64.b64encode(pcm[start:end]).decode():
                part = {"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": blob}}
                self.session.server.audio_sent_at.append(now())
                await self.content(modelTurn={"parts": [part], "role": "model"}, **transcript)
                transcript = {}
                await asyncio.sleep((end - start) / BYTES_PER_S / 5)

    async def complete(self, status="IDLE", **extra):
        """`turnComplete` is held back until the audio would have played."""
        await self.think()
        await self.content(generationComplete=True)
        await asyncio.sleep(self._plays_until - now())
        if rules.thinks_in_background(self.session.model, self.session.setup):
            extra["interactionStatus"] = status
        await self.end(**extra)
        await self.session.checkpoint()

    async def end(self, **extra):
        """Each generation is billed for the whole context again."""
        context = self.session.context
        details = [{"modality": m, "tokenCount": n * self._generations} for m, n in context.items()]
        self.billed = sum(context.values()) * self._generations
        spoken = round(self._spoken_s * 25)
        context["AUDIO"] += spoken
        self._spoken_s, self.completed = 0.0, True
        usage = {
            "promptTokenCount": self.billed,
            "responseTokenCount": spoken,
            "totalTokenCount": self.billed + spoken,
            "promptTokensDetails": details,
            "responseTokensDetails": [{"modality": "AUDIO", "tokenCount": spoken}],
        }
        content = {"turnComplete": True, **extra}
        await self.session.send({"serverContent": content, "usageMetadata": usage})

    async def say(self, text, seconds=1.0, pcm=None):
        self.completed = False
        await self.speak(text, seconds, pcm)
        await self.complete()

    async def start_call(self, name, args=None, id=None):
        """Send a call, and return its id and the future of its result."""
        await self.think()
        id = id or f"fc_{next(_call_ids)}"
        result = self.open_calls.setdefault(id, asyncio.get_running_loop().create_future())
        self.session.issued[id] = (name, self)
        call = {"id": id, "name": name, "args": args or {}}
        self.called_at = now()
        await self.session.send({"toolCall": {"functionCalls": [call]}})
        return id, result

    async def call(self, name, args=None, id=None):
        """Make a call as this model would, and return its response."""
        _, result = await self.start_call(name, args, id)
        if self.session.closes_turn_at_call(name):
            await self.end()
        response = await result
        self.completed = False
        self._generations += 1
        return response["response"]

    async def cancel(self, *ids):
        for id in ids:
            self.open_calls.pop(id, None)
        await self.session.send({"toolCallCancellation": {"ids": list(ids)}})

    async def interrupt(self):
        if self.open_calls:
            await self.cancel(*self.open_calls)
        await self.content(interrupted=True)
        await self.end()
