"""LiveKit AgentSession with the Google RealtimeModel, no room."""

import asyncio
import logging
import time

import devices
from google.genai.types import HttpOptions
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.voice import io
from livekit.plugins import google


class Mic(io.AudioInput):
    chunks = devices.mic()

    async def __anext__(self):
        return rtc.AudioFrame(await anext(self.chunks), 16000, 1, 320)


class Camera(io.VideoInput):
    frames = devices.camera("rgba")

    async def __anext__(self):
        return rtc.VideoFrame(640, 480, rtc.VideoBufferType.RGBA, await anext(self.frames))


class Output(io.AudioOutput):
    def __init__(self, speaker):
        super().__init__(
            label="speaker", capabilities=io.AudioOutputCapabilities(pause=False), sample_rate=24000
        )
        self.speaker, self.began, self.draining = speaker, None, None

    async def capture_frame(self, frame):
        if self.draining:
            await asyncio.wait([self.draining])
            self.draining = None
        await super().capture_frame(frame)
        if self.began is None:
            self.began = time.time()
            self.on_playback_started(created_at=self.began)
        self.speaker.queue.put_nowait(bytes(frame.data))

    def flush(self):
        super().flush()
        if self.began is not None and not self.draining:
            self.draining = asyncio.create_task(self.drain())

    async def drain(self):
        await self.speaker.queue.join()
        self.finish(interrupted=False)

    def clear_buffer(self):
        self.speaker.clear()
        self.finish(interrupted=True)

    def finish(self, interrupted):
        if self.began is not None:
            played, self.began = time.time() - self.began, None
            self.on_playback_finished(playback_position=played, interrupted=interrupted)


async def main():
    logging.basicConfig(level=logging.INFO)
    speaker, closed = devices.Speaker(), asyncio.Event()
    model = google.realtime.RealtimeModel(
        model=devices.MODEL, http_options=HttpOptions(base_url=devices.BASE_URL, timeout=10000)
    )
    session = AgentSession(llm=model, aec_warmup_duration=None)  # there is no echo here
    session.input.audio, session.input.video = Mic(label="mic"), Camera(label="camera")
    session.output.audio = Output(speaker)
    session.on("close", lambda _: closed.set())
    playing = asyncio.create_task(speaker.run())
    act = function_tool(devices.add_to_list, on_duplicate="reject", duplicate_scope="name_and_args")
    await session.start(Agent(instructions=devices.PROMPT, tools=[act]), record=False)
    await closed.wait()
    playing.cancel()


asyncio.run(main())
