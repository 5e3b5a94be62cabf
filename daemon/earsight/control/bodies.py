"""The bodies of requests, and their limits."""

import base64
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator

from earsight_drivers.types import MIC_RATE, SAMPLE_BYTES, Gesture

LARGEST_BODY = 48 * 2**20
LONGEST_TEXT = 20_000
LONGEST_AUDIO_S = 300


def _decoded(text: object) -> bytes:
    """Line breaks, as the `base64` command writes them, are allowed."""
    if not isinstance(text, str):
        raise ValueError("should be a string of base64")
    return base64.b64decode("".join(text.split()), validate=True)


Base64 = Annotated[bytes, BeforeValidator(_decoded)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Ask(Body):
    text: str | None = Field(default=None, min_length=1, max_length=LONGEST_TEXT)
    audio: Base64 | None = Field(default=None, description="s16le mono 16 kHz, in place of text")
    image: Base64 | None = None
    speak: StrictBool = False

    @model_validator(mode="after")
    def _has_one_question(self) -> Self:
        if bool(self.text) == bool(self.audio):
            raise ValueError("give either text or audio")
        if self.audio and len(self.audio) > LONGEST_AUDIO_S * MIC_RATE * SAMPLE_BYTES:
            raise ValueError(f"audio is over the limit of {LONGEST_AUDIO_S} s")
        if self.audio and len(self.audio) % SAMPLE_BYTES:
            raise ValueError("audio is not whole 16-bit samples")
        return self


class Gestured(Body):
    kind: Gesture


class Decision(Body):
    approve: StrictBool
