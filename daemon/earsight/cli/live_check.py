"""`doctor --live`: a real question and a real task, through a daemon with a home of its own."""

import asyncio
import base64
import io
import random
import tempfile
from pathlib import Path
from typing import Any

import aiohttp
from PIL import Image, ImageDraw

from earsight.app.daemon import daemon
from earsight.audio.tts import synthesize
from earsight.config.paths import Paths, token
from earsight.config.settings import ControlSettings, Settings
from earsight.events import Bus
from earsight.problems import Finding
from earsight_drivers.sound import Converter
from earsight_drivers.types import MIC_RATE, SPEAKER_RATE

QUESTION = "Which word is written in the picture?"
WORDS = ("banana", "giraffe", "umbrella", "volcano", "pumpkin", "trumpet", "penguin", "lantern")
TASK, ITS_ANSWER = "What is 17 times 3? Answer in digits.", "51"
TASK_S = 90
AGAIN = "Run this again with --set log_level=debug to see why."


async def check_live(settings: Settings, billed_to: Paths) -> list[Finding]:
    """It keeps the user's models, key and budget, but no device, tool or instruction of theirs."""
    gemini = settings.gemini.model_copy(update={"instruction": "", "language": None})
    plain = Settings(
        gemini=gemini, tasks=settings.tasks, budget=settings.budget, control=ControlSettings(port=0)
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths(Path(folder), Path(folder))
        async with daemon(plain, paths, {}, Bus(), billed_to=billed_to) as address:
            headers = {"Authorization": f"Bearer {token(paths)}"}
            async with aiohttp.ClientSession(address, headers=headers) as http:
                return [await _question(http), await _task(http)]


async def _question(http: aiohttp.ClientSession) -> Finding:
    word = random.choice(WORDS)
    speech = await asyncio.to_thread(synthesize, QUESTION, None)
    media = {"audio": Converter((SPEAKER_RATE, 1), (MIC_RATE, 1))(speech), "image": _sign(word)}
    body = {name: base64.b64encode(data).decode() for name, data in media.items()}
    answer = await _call(http, "POST", "/v1/ask", body)
    if "error" in answer:
        return Finding("question", False, answer["error"]["message"], AGAIN)
    if answer["answered_by"] != "live":
        problems = (await _call(http, "GET", "/v1/status"))["problems"]
        why = " ".join(f"{problem['message']} {problem['fix']}" for problem in problems)
        return Finding("question", False, "Only the fallback answered, not Live.", why or AGAIN)
    if word not in answer["reply"].lower():
        message = f"The picture said {word}, but Gemini answered: {answer['reply']}"
        return Finding("question", False, message, AGAIN)
    return Finding(
        "question", True, f"asked aloud what a sign says, it answered: {answer['reply']}"
    )


async def _task(http: aiohttp.ClientSession) -> Finding:
    task = await _call(http, "POST", "/v1/tasks", {"request": TASK})
    if "error" in task:
        return Finding("task", False, task["error"]["message"], AGAIN)
    for _ in range(TASK_S):
        await asyncio.sleep(1)
        [task] = (await _call(http, "GET", "/v1/tasks"))["items"]
        if task["status"] not in ("waiting", "running"):
            break
    if task["status"] == "completed" and ITS_ANSWER in task["result"]:
        return Finding("task", True, f"asked for 17 times 3, it answered: {task['result']}")
    outcome = task["result"] or task["note"]
    return Finding("task", False, f"The task is {task['status']}: {outcome}", AGAIN)


async def _call(http: aiohttp.ClientSession, method: str, path: str, body: object = None) -> Any:
    async with http.request(method, path, json=body) as response:
        return await response.json()


def _sign(word: str) -> bytes:
    picture, out = Image.new("RGB", (640, 480), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((320, 240), word.upper(), "black", anchor="mm", font_size=96)
    picture.save(out, "JPEG")
    return out.getvalue()
