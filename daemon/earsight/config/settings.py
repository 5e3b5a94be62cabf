"""Every setting, with its type, limits and default. `configs/earsight.toml` explains them."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr, StringConstraints

from earsight.config.devices import CameraSettings, DeviceSettings
from earsight.config.keeping import BudgetSettings, HistorySettings, MemorySettings, PrivacySettings
from earsight.config.offline import OfflineSettings
from earsight.config.section import Section
from earsight.config.tasks import TaskSettings
from earsight.config.tools import Folder, ToolboxSettings

HostName = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9.-]{1,253}\Z")]
ThinkingLevel = Literal["minimal", "low", "medium", "high"]


class ServerTurnSettings(Section):
    start_sensitivity: Literal["low", "high"] = "high"
    end_sensitivity: Literal["low", "high"] = "low"
    padding_ms: int = Field(default=40, ge=0, le=2000)
    silence_ms: int | None = Field(default=None, ge=100, le=5000)


class ListenSettings(Section):
    mode: Literal["wake", "open", "push"] = "wake"
    wake_word: str = "okay_nabu"
    turns: Literal["local", "server"] = "local"
    silence_ms: int = Field(default=500, ge=100, le=5000)
    follow_up_s: float = Field(default=4, ge=0, le=600)
    max_follow_ups: int = Field(default=30, ge=0, le=1000)
    max_turn_s: float = Field(default=120, ge=1, le=300)
    barge_in: Literal["auto", "speech", "gesture"] = "auto"
    server: ServerTurnSettings = ServerTurnSettings()

    @property
    def server_silence_ms(self) -> int:
        return self.server.silence_ms or self.silence_ms


class VoiceSettings(Section):
    volume: float = Field(default=1, ge=0.05, le=2)


class GeminiSettings(Section):
    model: str = Field(default="gemini-3.8-live", pattern=r"^[\w./-]{1,200}\Z")
    voice: str | None = Field(default=None, max_length=100)
    language: str | None = Field(default=None, pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z")
    instruction: str = Field(default="", max_length=20_000)
    thinking: ThinkingLevel | None = None
    search: bool = True
    max_calls: int = Field(default=16, ge=1, le=256)
    token_command: SecretStr | None = Field(default=None, min_length=1)


class ControlSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8741, ge=0, le=65535)
    phone_host: str = Field(default="0.0.0.0", min_length=1)
    """Where HTTPS listens, which it does only while a phone is paired or invited."""
    phone_port: int = Field(default=8742, ge=0, le=65535)
    names: tuple[HostName, ...] = ()
    certificate: Folder | None = None


class Settings(ToolboxSettings):
    devices: DeviceSettings = DeviceSettings()
    listen: ListenSettings = ListenSettings()
    camera: CameraSettings = CameraSettings()
    voice: VoiceSettings = VoiceSettings()
    gemini: GeminiSettings = GeminiSettings()
    tasks: TaskSettings = TaskSettings()
    offline: OfflineSettings = OfflineSettings()
    history: HistorySettings = HistorySettings()
    memory: MemorySettings = MemorySettings()
    privacy: PrivacySettings = PrivacySettings()
    budget: BudgetSettings = BudgetSettings()
    control: ControlSettings = ControlSettings()
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def server_turns(self) -> bool:
        """A stream of frames has no bracket to travel in, so it selects server turns."""
        return self.listen.turns == "server" or self.camera.send == "stream"
