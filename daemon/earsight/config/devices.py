"""Settings for the devices, and for what is made of the camera's frames."""

from typing import Literal

from pydantic import Field

from earsight.config.section import Section


class DeviceSettings(Section):
    """A part that is not set comes from the glasses if they have it, and else from the host.

    With glasses chosen, the host's microphone and camera are never used unasked.
    """

    glasses: str = "none"
    mic: str | None = None
    speaker: str | None = None
    camera: str | None = None
    speaker_worn: bool = False
    """Only the wearer hears the speaker, though its driver cannot tell."""
    mic_gated: bool = False
    """The microphone sends zeros or nothing while it is quiet, though its driver cannot tell."""


class CameraSettings(Section):
    send: Literal["question", "request", "connect", "stream"] = "question"
    always: bool = False
    """It also runs between conversations, so that there is something to look back at."""
    size: int = Field(default=768, ge=64, le=4096)
    resolution: Literal["default", "low", "medium", "high"] = "default"
