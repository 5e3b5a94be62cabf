"""The settings for what the device does by itself."""

from pathlib import Path

from pydantic import Field

from earsight.config.section import Section


class OfflineSettings(Section):
    recognition: bool = True
    models: str | None = Field(default=None, min_length=1, max_length=4096)
    piper_voice: str | None = Field(
        default=None, pattern=r"^[a-z]{2,3}_[A-Z]{2}-\w{1,60}-(x_low|low|medium|high)\Z"
    )

    @property
    def models_folder(self) -> Path | None:
        return Path(self.models).expanduser() if self.models else None
