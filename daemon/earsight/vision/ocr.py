"""Text and codes in a picture. All of this runs in the worker."""

import io
import os
import subprocess
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

from earsight.worker.model_cache import ROOM_MIB, cached_model, make_room

UNCLEAR = "(unclear)"
_SURE = 70
"""Percent. A guess at a dose or a date is worse than a gap."""


def text_in(jpeg: bytes) -> list[str]:
    """The lines, in reading order."""
    lines = _by_rapidocr(jpeg) if find_spec("rapidocr") else _by_tesseract(jpeg)
    shown = [" ".join(word if sure >= _SURE else UNCLEAR for word, sure in line) for line in lines]
    legible = any(char.isalnum() for line in shown for char in line.replace(UNCLEAR, ""))
    return shown if legible else []


def codes_in(jpeg: bytes) -> list[tuple[bool, str]]:
    """For each code, whether it is a QR code, and what it holds."""
    import zxingcpp
    from PIL import Image

    codes = zxingcpp.read_barcodes(Image.open(io.BytesIO(jpeg)).convert("L"))
    return [("QR" in code.format.name, code.text) for code in codes]


def _by_tesseract(jpeg: bytes) -> list[list[tuple[str, float]]]:
    make_room(ROOM_MIB)  # it is a program of its own, and may need all that there is
    table = subprocess.run(
        # One threshold for the whole picture, the default, loses the shaded side of a label.
        ["tesseract", "stdin", "stdout", "-c", "thresholding_method=2", "tsv"],
        input=jpeg,
        capture_output=True,
        check=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    ).stdout.decode()
    rows = [row.split("\t") for row in table.splitlines()[1:]]
    words = [row for row in rows if row[-1].strip(" |")]  # an edge is read as a bar
    lines = groupby(words, lambda row: row[2:5])  # its block, paragraph and line
    return [[(row[-1], float(row[-2])) for row in line] for _, line in lines]


def _by_rapidocr(jpeg: bytes) -> list[list[tuple[str, float]]]:
    found = _rapidocr(Path())(jpeg)
    pairs = zip(found.txts or (), found.scores or (), strict=True)
    return [[(text, 100 * score)] for text, score in pairs]


@cached_model(mib=300)
def _rapidocr(_: Path) -> Any:
    from rapidocr import RapidOCR  # its models come with it

    return RapidOCR(params={"Det.limit_side_len": 480, "Global.use_cls": False})
