"""google-adk run_live, with session resumption switched on."""

import asyncio

import devices
from google.adk.agents import Agent, LiveRequestQueue
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai import types


async def main():
    speaker, queue = devices.Speaker(), LiveRequestQueue()
    model = Gemini(model=devices.MODEL, base_url=devices.BASE_URL)
    runner = InMemoryRunner(
        Agent(name="bench", model=model, instruction=devices.PROMPT, tools=[devices.add_to_list]),
        app_name="bench",
    )
    session = await runner.session_service.create_session(app_name="bench", user_id="u")
    config = RunConfig(
        streaming_mode=StreamingMode.BIDI,
        response_modalities=[types.Modality.AUDIO],
        session_resumption=types.SessionResumptionConfig(),
    )

    async def send(source, mime):
        async for data in source:
            queue.send_realtime(types.Blob(data=data, mime_type=mime))

    feeds = send(devices.mic(), devices.PCM), send(devices.camera("jpg"), "image/jpeg")
    tasks = [asyncio.create_task(work) for work in (*feeds, speaker.run())]
    async for event in runner.run_live(
        user_id="u", session_id=session.id, live_request_queue=queue, run_config=config
    ):
        if event.interrupted:
            speaker.clear()
        for part in (event.content and event.content.parts) or []:
            if part.inline_data:
                speaker.queue.put_nowait(part.inline_data.data)
    for task in tasks:
        task.cancel()


asyncio.run(main())
