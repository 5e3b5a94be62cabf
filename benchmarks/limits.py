"""The worst inputs, at and past each limit, on a daemon that is killed if it outgrows its cap.

Before each, a spoken command loads the speech models into the worker, so there is little to spare.
"""

import asyncio
import base64
import gzip
import io
import json
import os
import re
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.rig import Figure, fake_gemini, family, rounded, rss_mib
from earsight.api.bodies import MEDIA_BODY, MOST_PUNCTUATION
from earsight.storage import lists
from earsight_drivers.pictures import MAX_BYTES
from tests.support import media
from tests.support.installed import daemon

CAP_MIB = 430
SAMPLE_S = 0.002
COMMAND = "What time is it?"


async def run():
    figures = []
    async with fake_gemini() as (folder, _):
        del os.environ["GEMINI_API_KEY"]
        async with offline(folder / "home", "none") as client:
            for name, bodies, status in requests():
                figures += await measure(client, name, bodies, status)
            fill_list(folder / "home/earsight.db")
            clear = [asking("Clear the shopping list.")]
            figures += await measure(client, "Clearing a full list", clear, 200)
            assert await client.items("shopping") == []
        for size, kind in ((4000, 3000), "PNG"), ((4000, 3000), "JPEG"), ((1920, 1080), "JPEG"):
            (camera := folder / f"camera.{kind}").write_bytes(
                saved(label(size), kind).ljust(MAX_BYTES if kind == "PNG" else 0)
            )
            async with offline(folder / "home", f"file:{camera}") as client:
                name = f'"Read this", from a camera\'s {size[0]}x{size[1]} {kind}'
                figures += await measure(client, name, [spoken("Read this.")], 200, "two tablets")
    return figures


def requests():
    """Each has a name, bodies that are sent at once, and the status that they must get."""
    for mode, side, kind, options, status in [
        ("RGB", 8060, "JPEG", {}, 200),
        ("RGB", 5000, "JPEG", {"progressive": True, "subsampling": 0}, 200),
        ("RGB", 5000, "PNG", {}, 200),
        ("RGBA", 3600, "WEBP", {"lossless": True, "method": 0}, 200),
        ("RGBA", 3600, "AVIF", {"subsampling": "4:4:4", "speed": 10}, 200),
        ("RGB", 8000, "WEBP", {"lossless": True, "method": 0}, 400),
    ]:
        image = saved(Image.new(mode, (side, side)), kind, **options)
        name = f"{kind}{', progressive' * ('progressive' in options)}, {side**2 / 1e6:.0f} MP"
        yield name, [asking(COMMAND, image)], status
    padded = saved(Image.new("RGB", (5000, 5000)), "PNG").ljust(MAX_BYTES)
    yield "Four PNGs of 25 MP and 30 MB at once", [asking(COMMAND, padded)] * 4, 200
    speech = media.speech(COMMAND).tobytes()
    yield "A spoken question with one of them", [asking(image=padded, audio=speech)], 200
    yield "16 questions of 300 s at once", [asking(audio=bytes(300 * 32_000))] * 16, 200
    room = MEDIA_BODY - 100
    yield "Four bodies of 47 MB at once", [bytes(47_000_000)] * 4, 413
    yield "40 MiB of `[],`", [b"[%s[]]" % (b"[]," * (room // 3))], 413
    yield "40 MiB of text", ['{"text": "\\n\N{BANANA}'.encode() + b"a" * room + b'"}'], 400
    unknown = {str(key): 0 for key in range(MOST_PUNCTUATION)}
    yield "50,000 unknown fields", [json.dumps(unknown).encode()], 400
    yield "500 MB in gzip", [gzip.compress(bytes(500_000_000), 1)], 413


def offline(home, camera):
    devices = "--mic", "none", "--speaker", "none", "--camera", camera
    return daemon(home, *devices, "--set", "offline.recognition=true", stderr=subprocess.DEVNULL)


async def measure(client, name, bodies, status, holding=""):
    assert (await post(client, spoken(COMMAND)))[0] == 200
    with capped(client.process) as samples:
        began = time.monotonic()
        answers = await asyncio.gather(*(post(client, b) for b in bodies), return_exceptions=True)
        seconds = time.monotonic() - began
    assert max(samples) <= CAP_MIB, f"{name}: killed at {max(samples):.0f} MiB"
    for answer in answers:
        assert answer[0] == status and holding in str(answer[1]).lower(), (name, answer)
    peak = Figure(name, max(samples), "MiB", CAP_MIB, f"({status} in {rounded(seconds)} s)")
    return [peak, Figure(f"{name}: refused", seconds, "s", 1)] if 400 <= status < 500 else [peak]


async def post(client, body):
    headers = {"Content-Encoding": "gzip"} if body.startswith(b"\x1f\x8b") else {}
    return await client.request("POST", "/v1/ask", data=io.BytesIO(body), headers=headers)


@contextmanager
def capped(process):
    """Samples the resident memory of the whole family, in which shared pages count twice."""
    samples, over = [family_mib(process.pid)], threading.Event()

    def watch():
        while not over.wait(SAMPLE_S):
            with suppress(OSError):  # a child ended meanwhile
                samples.append(family_mib(process.pid))
                if samples[-1] > CAP_MIB:
                    process.kill()
                    over.set()

    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # resets the kernel's own peak
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        over.set()
        watcher.join()
    with suppress(OSError, TypeError):  # it was killed
        status = Path(f"/proc/{process.pid}/status").read_text()
        samples.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024)


def family_mib(pid):
    """Until it execs, a new child is its parent's memory under a second id."""
    programs = {Path(f"/proc/{each}/cmdline").read_bytes(): each for each in family(pid)}
    return sum(map(rss_mib, programs.values()))


def asking(text=None, image=None, audio=None):
    given = {"image": image, "audio": audio}
    encoded = {name: base64.b64encode(data).decode() for name, data in given.items() if data}
    return json.dumps({"text": text} | encoded).encode()


def spoken(words):
    return asking(audio=media.speech(words).tobytes())


def saved(image, kind, **options):
    image.save(encoded := io.BytesIO(), kind, **options)
    return encoded.getvalue()


def label(size):
    """With a sensor's noise, which makes a PNG of 12 megapixels some 20 MB."""
    noise = np.random.default_rng(0).integers(215, 231, (size[1], size[0], 3), np.uint8)
    image = Image.fromarray(noise)
    middle, height = (size[0] / 2, size[1] / 2), size[1] // 20
    ImageDraw.Draw(image).text(middle, "Take two tablets", "black", anchor="mm", font_size=height)
    return image


def fill_list(database):
    """With a character that JSON writes as six."""
    row = "shopping", "\x01" * (lists.MAX_BYTES // lists.MAX_ITEMS), time.time()
    with closing(sqlite3.connect(database)) as db, db:
        sql = "INSERT INTO list_items (list, item, added_at) VALUES (?, ?, ?)"
        db.executemany(sql, [row] * lists.MAX_ITEMS)
