"""An hour of notes: the word errors, beside a library's, and the memory.

The whole daemon runs on the fast clock, with the real model in the real worker. The fake Gemini
and the scoring share its process, and count in its memory. The library is sherpa-onnx
(`pip install sherpa-onnx`) with the same model, and is given the corpus's own sentences.
"""

import asyncio
import base64
import json
import os
import re
import statistics
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.rig import Figure, cpu_s, fake_gemini, family, recorded, rss_mib
from earsight.storage.transcript import lines_of
from earsight.worker.models import RECOGNITION
from tests.fakes.glasses import Glasses, now
from tests.support import media
from tests.support.fast_clock import FastClockLoop
from tests.support.modes import start
from tests.support.storage import send
from tests.support.wearer import wearing

LOOP = FastClockLoop
HOUR_S = 3600


class Meeting(Glasses):
    """It holds only the sound that has yet to be read, so the room does not grow with the hour."""

    ahead = b""

    async def read(self, seconds):
        await asyncio.sleep(seconds)
        start, self._read = self._read, self._sample(now())
        size = 2 * (self._read - start)
        pcm, self.ahead = self.ahead[:size], self.ahead[size:]
        return pcm + self._floor.take(np.arange((size - len(pcm)) // 2), mode="wrap").tobytes()


async def run():
    assert find_spec("sherpa_onnx"), "pip install sherpa-onnx"
    corpus = recorded("long-speech")
    rows = (corpus / "transcripts.tsv").read_text().splitlines()
    clips = {corpus / f"{name}.flac": text for name, text in (row.split("\t") for row in rows)}
    said, heard, figures = await an_hour(clips)
    theirs = library(clips)  # afterwards, or its memory would count
    return [
        word_errors("Notes: word errors", said, heard),
        word_errors("sherpa-onnx: word errors on those sentences", clips.values(), theirs),
        *figures,
    ]


async def an_hour(clips):
    said, sizes, pid = [], [], os.getpid()
    async with (
        fake_gemini() as (folder, _),
        wearing(folder / "home", "offline.recognition=true", glasses=Meeting()) as wearer,
    ):
        await wearer.type("Hello.")  # so that the SDK is loaded
        mode = await start(wearer, "notes")
        await asyncio.sleep(2)
        began, cpu = now(), cpu_s(pid)
        while now() - began < HOUR_S:
            for path, text in clips.items():
                wearer.glasses.ahead += media.read(path).tobytes()
                said.append(text)
                while len(wearer.glasses.ahead) > media.RATE:
                    await asyncio.sleep(0.1)
                sizes.append(sum(map(rss_mib, family(pid))))
        await asyncio.sleep(3)
        load = (sum(map(cpu_s, family(pid))) - cpu) / (now() - began)
        peak = sum(map(peak_mib, family(pid)))
        file = (await send(wearer, "DELETE", f"/v1/modes/{mode['id']}"))["file"]
        heard = [line.text for line in lines_of((folder / "home/workspace" / file).read_text())]
        minutes = f"({(now() - began) / 60:.0f} minutes)"
    fifth = len(sizes) // 5
    first, last = map(statistics.median, (sizes[:fifth], sizes[-fifth:]))
    figures = [
        Figure("Notes: peak memory, daemon and worker", peak, "MiB", 430, minutes),
        Figure("Notes: growth, first fifth to last", last - first, "MiB", 5, f"(of {first:.0f})"),
        Figure("Notes: CPU", load, "s a second"),
    ]
    return said, heard, figures


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def word_errors(name, said, heard):
    """Only case and punctuation are ignored, so "Mr." for "mister" is an error."""
    import jiwer

    said, heard = (re.findall(r"[\w']+", " ".join(texts).lower()) for texts in (said, heard))
    rate = jiwer.wer(" ".join(said), " ".join(heard))
    return Figure(name, 100 * rate, "%", note=f"of {len(said)} words")


def library(clips):
    import sherpa_onnx
    from huggingface_hub import hf_hub_download

    source = RECOGNITION.sources[0]
    encoder, decoder, tokenizer = (
        hf_hub_download(source.repository, name, revision=source.commit) for name in source.files
    )
    tokenizer = json.loads(Path(tokenizer).read_text())
    added = {each["content"]: each["id"] for each in tokenizer["added_tokens"]}
    with tempfile.NamedTemporaryFile("w") as tokens:
        for piece, id in (tokenizer["model"]["vocab"] | added).items():
            byte = re.fullmatch(r"<0x(..)>", piece)
            spelling = bytes.fromhex(byte[1]) if byte else piece.encode()
            print(base64.b64encode(spelling).decode(), id, file=tokens, flush=True)
        model = sherpa_onnx.OfflineRecognizer.from_moonshine_v2(encoder, decoder, tokens.name)
    heard = []
    for path in clips:
        stream = model.create_stream()
        stream.accept_waveform(media.RATE, media.read(path) / 32768)
        model.decode_stream(stream)
        heard.append(stream.result.text)
    return heard
