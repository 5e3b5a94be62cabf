"""Settings for the devices, and for what is made of the camera's frames."""

from typing import Literal

from pydantic import Field

from earsight.config.section import Section


class DeviceSettings(Section):
    """A part that is not set comes from the glasses if they have it, and else from the host.

    With glasses chosen, the host's microphone and camera are never used unasked.
    """

    glasses: str = "none"
    """Sets every part that the device has."""
    mic: str | None = None
    """Overrides the microphone."""
    speaker: str | None = None
    """Overrides the speaker."""
    camera: str | None = None
    """Overrides the camera."""
    speaker_worn: bool = False
    """Only the wearer hears the speaker, though its driver cannot tell."""
    mic_gated: bool = False
    """The microphone sends zeros or nothing while it is quiet, though its driver cannot tell."""


class CameraSettings(Section):
    send: Literal["question", "request", "connect", "stream"] = "question"
    """A frame goes with each question, on `look`, with the first question, or every second."""
    always: bool = False
    """It also runs between conversations, so that there is something to look back at."""
    size: int = Field(default=768, ge=64, le=4096)
    """The longer side of a picture that is sent, in pixels."""
    resolution: Literal["default", "low", "medium", "high"] = "default"
    """How closely Gemini looks, and so what a picture costs."""
