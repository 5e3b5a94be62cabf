"""The settings for what the device does by itself."""

from pathlib import Path

from pydantic import Field

from earsight.config.section import Section


class OfflineSettings(Section):
    recognition: bool = True
    """Spoken commands and spoken approval are recognised on the device."""
    models: str | None = Field(default=None, min_length=1, max_length=4096)
    """A folder for the models, in place of the Hugging Face cache."""
    piper_voice: str | None = Field(
        default=None, pattern=r"^[a-z]{2,3}_[A-Z]{2}-\w{1,60}-(x_low|low|medium|high)\Z"
    )
    """A more natural voice, such as `en_US-ljspeech-medium`. It needs the extra named `piper`."""

    @property
    def models_folder(self) -> Path | None:
        return Path(self.models).expanduser() if self.models else None
