"""Every setting, with its type, limits, default and description. `docs/settings.md` comes of it."""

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
    """For turns whose end Gemini finds."""

    start_sensitivity: Literal["low", "high"] = "high"
    """How readily Gemini takes a sound for the start of speech."""
    end_sensitivity: Literal["low", "high"] = "low"
    """How readily it takes a pause for the end."""
    padding_ms: int = Field(default=40, ge=0, le=2000)
    """How long speech must last before it counts as started."""
    silence_ms: int | None = Field(default=None, ge=100, le=5000)
    """The pause that ends a turn. Unset, it is `listen.silence_ms`."""


class ListenSettings(Section):
    mode: Literal["wake", "open", "push"] = "wake"
    """What opens a conversation: the wake word or a gesture, any speech, or a gesture alone."""
    wake_word: str = "okay_nabu"
    """`okay_nabu`, `hey_jarvis`, or the path of a microWakeWord model."""
    turns: Literal["local", "server"] = "local"
    """Who decides that a turn has ended: the daemon or Gemini."""
    silence_ms: int = Field(default=500, ge=100, le=5000)
    """The pause that ends a turn."""
    follow_up_s: float = Field(default=4, ge=0, le=600)
    """How long it listens after a reply."""
    max_follow_ups: int = Field(default=30, ge=0, le=1000)
    """Turns that may follow one wake word, so that a television cannot keep it awake."""
    max_turn_s: float = Field(default=120, ge=1, le=300)
    """A longer turn is cut off and answered."""
    barge_in: Literal["auto", "speech", "gesture"] = "auto"
    """What interrupts an answer. With `auto`, speech does where there is no echo to mistake."""
    server: ServerTurnSettings = ServerTurnSettings()

    @property
    def server_silence_ms(self) -> int:
        return self.server.silence_ms or self.silence_ms


class VoiceSettings(Section):
    volume: float = Field(default=1, ge=0.05, le=2)
    """The factor by which all sound is scaled."""


class GeminiSettings(Section):
    model: str = Field(default="gemini-3.8-live", pattern=r"^[\w./-]{1,200}\Z")
    """The Live model."""
    voice: str | None = Field(default=None, max_length=100)
    """One of Google's voices, such as `Kore`."""
    language: str | None = Field(default=None, pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z")
    """The language of the answers, such as `fr-FR`. Unset, it is the one that you speak."""
    instruction: str = Field(default="", max_length=20_000)
    """Added to the prompt, as in `I am vegan.`"""
    thinking: ThinkingLevel | None = None
    """How long the model reasons, where it takes a level."""
    search: bool = True
    """Answers may draw on Google Search."""
    max_calls: int = Field(default=16, ge=1, le=256)
    """Tool calls in one turn."""
    token_command: SecretStr | None = Field(default=None, min_length=1)
    """Prints an ephemeral token for each connection, in place of a key."""


class ControlSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    """Where the API and the page listen, in plain HTTP."""
    port: int = Field(default=8741, ge=0, le=65535)
    """Their port. With 0, any free one is taken."""
    phone_host: str = Field(default="0.0.0.0", min_length=1)
    """Where HTTPS listens, which it does only while a phone is paired or invited."""
    phone_port: int = Field(default=8742, ge=0, le=65535)
    """The port for HTTPS."""
    names: tuple[HostName, ...] = ()
    """Further host names of this machine, such as a proxy's. The first goes in the QR code."""
    certificate: Folder | None = None
    """A PEM file with your own certificate and its key. Unset, one is self-signed."""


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
    """How much is logged."""

    @property
    def server_turns(self) -> bool:
        """A stream of frames has no bracket to travel in, so it selects server turns."""
        return self.listen.turns == "server" or self.camera.send == "stream"
