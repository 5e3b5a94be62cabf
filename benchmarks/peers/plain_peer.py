"""The plain SDK loop, as its quickstart has it."""

import asyncio

import devices
from google import genai
from google.genai import types


async def send(session, source, kind, mime_type):
    async for data in source:
        await session.send_realtime_input(**{kind: types.Blob(data=data, mime_type=mime_type)})


async def receive(session, speaker):
    while True:
        async for message in session.receive():
            content = message.server_content
            for part in content.model_turn.parts if content and content.model_turn else ():
                speaker.queue.put_nowait(part.inline_data.data)
            if content and content.interrupted:
                speaker.clear()
            for call in message.tool_call.function_calls if message.tool_call else ():
                result = await devices.add_to_list(**call.args)
                answer = types.FunctionResponse(id=call.id, name=call.name, response=result)
                await session.send_tool_response(function_responses=answer)


async def main():
    speaker, client = devices.Speaker(), genai.Client()
    config = {
        "response_modalities": ["AUDIO"],
        "system_instruction": devices.PROMPT,
        "tools": [{"function_declarations": [devices.TOOL]}],
    }
    async with client.aio.live.connect(model=devices.MODEL, config=config) as session:
        await asyncio.gather(
            send(session, devices.mic(), "audio", devices.PCM),
            send(session, devices.camera("jpg"), "video", "image/jpeg"),
            receive(session, speaker),
            speaker.run(),
        )


asyncio.run(main())
