"""Pipecat's Gemini Live service with Silero VAD."""

import asyncio
import sys

import devices
from google.genai.types import HttpOptions
from loguru import logger
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import InputAudioRawFrame, InputImageRawFrame, LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker, ProcessorUnusablePolicy
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner


class Input(BaseInputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.feeds = [self.create_task(self.feed_audio()), self.create_task(self.feed_video())]

    async def feed_audio(self):
        async for pcm in devices.mic():
            await self.push_audio_frame(
                InputAudioRawFrame(audio=pcm, sample_rate=16000, num_channels=1)
            )

    async def feed_video(self):
        async for rgb in devices.camera("rgb"):
            await self.push_video_frame(
                InputImageRawFrame(image=rgb, size=(640, 480), format="RGB")
            )


class Output(BaseOutputTransport):
    async def start(self, frame):
        await super().start(frame)
        self.speaker = devices.Speaker()
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        await self.speaker.write(frame.audio)
        return True


async def act(params):
    await params.result_callback(await devices.add_to_list(**params.arguments))


async def main():
    logger.remove()
    logger.add(sys.stderr, level="INFO")
    schema = devices.TOOL["parameters"]
    llm = GeminiLiveLLMService(
        api_key=devices.KEY,
        http_options=HttpOptions(base_url=devices.BASE_URL),
        settings=GeminiLiveLLMService.Settings(
            model=devices.MODEL, system_instruction=devices.PROMPT
        ),
        tools=ToolsSchema(
            [
                FunctionSchema(
                    "add_to_list", "Add an item.", schema["properties"], schema["required"]
                )
            ]
        ),
    )
    llm.register_function("add_to_list", act)
    user, assistant = LLMContextAggregatorPair(
        LLMContext(), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    params = TransportParams(audio_in_enabled=True, audio_out_enabled=True, video_in_enabled=True)
    worker = PipelineWorker(
        Pipeline([Input(params), user, llm, Output(params), assistant]),
        processor_unusable_policy=ProcessorUnusablePolicy.CANCEL,
    )
    await worker.queue_frame(LLMRunFrame())
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()


asyncio.run(main())
