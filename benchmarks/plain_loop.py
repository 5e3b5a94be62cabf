"""The plain SDK loop, as its quickstart has it: 20 ms of sound at a time, and a frame a second.

It is handed ready JPEG and raw sound from files, so it pays for no device and no decoding.
"""

import asyncio
import itertools
import sys
import time
from pathlib import Path

from google import genai
from google.genai import types


async def paced(items, period_s):
    start = time.monotonic()
    for number, item in enumerate(items):
        await asyncio.sleep(start + number * period_s - time.monotonic())
        yield item


async def main(sound, frame):
    client = genai.Client(http_options={"api_version": "v1beta"})
    config = {"response_modalities": ["AUDIO"], "system_instruction": "You are helpful."}
    async with client.aio.live.connect(model="gemini-3.8-live", config=config) as session:

        async def send(kind, mime_type, items, period_s):
            async for data in paced(items, period_s):
                blob = types.Blob(data=data, mime_type=mime_type)
                await session.send_realtime_input(**{kind: blob})

        async def receive():
            while True:
                async for _ in session.receive():
                    pass

        blocks = itertools.cycle(sound[at : at + 640] for at in range(0, len(sound), 640))
        await asyncio.gather(
            send("audio", "audio/pcm;rate=16000", blocks, 0.02),
            send("video", "image/jpeg", itertools.repeat(frame), 1),
            receive(),
        )


if __name__ == "__main__":
    asyncio.run(main(*(Path(name).read_bytes() for name in sys.argv[1:])))
