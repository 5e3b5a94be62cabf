"""Every setting, with its type, limits, default and description, from which its page is written."""

from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr, StringConstraints

from earsight.config.section import Section
from earsight.config.tasks import TaskSettings
from earsight.config.tools import AbsolutePath, ToolboxSettings

LONGEST_MEMORY = 2000
"""Characters. The device reads each memory aloud."""
LONGEST_PRIVACY_MINUTES = 365 * 1440
LONGEST_FORGET_MINUTES = 36_500 * 1440

HostName = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9.-]{1,253}\Z")]
Speakers = Literal["same", "owner", "any"]
ThinkingLevel = Literal["minimal", "low", "medium", "high"]


class DeviceSettings(Section):
    """A part that is not set comes from the glasses if they have it, and else from the host.

    With glasses chosen, the host's microphone and camera are used only if named.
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


class OfflineSettings(Section):
    recognition: bool = True
    """Spoken commands, spoken approval and voices are recognised on the device."""
    models: str | None = Field(default=None, min_length=1, max_length=4096)
    """A folder for the models, in place of the Hugging Face cache."""
    neural_voice: bool = True
    """The device speaks in a neural voice, where one is installed. Otherwise espeak-ng speaks."""
    piper_voice: str | None = Field(
        default=None, pattern=r"^[a-z]{2,3}_[A-Z]{2}-\w{1,60}-(x_low|low|medium|high)\Z"
    )
    """A Piper voice, such as `en_GB-cori-high`, in place of the default for its language."""
    notes_model: str | None = Field(default=None, pattern=r"^whisper-[a-z0-9.-]{1,40}\Z")
    """A multilingual model for notes, such as `whisper-small`. It needs the extra `whisper`."""

    @property
    def models_folder(self) -> Path | None:
        return Path(self.models).expanduser() if self.models else None


def span_of(hours: str) -> tuple[time, time]:
    """The two ends of `22:00-07:00`, or `ValueError`."""
    try:
        start, end = (datetime.strptime(t.strip(), "%H:%M").time() for t in hours.split("-"))
    except ValueError:
        raise ValueError("should be like 22:00-07:00") from None
    if start == end:
        raise ValueError("should not end when it starts")
    return start, end


def _hours(hours: str) -> str:
    span_of(hours)
    return hours


class HistorySettings(Section):
    enabled: bool = True
    """Turns are stored."""
    keep_days: float = Field(default=30, gt=0, le=36_500)
    """How long a turn is kept."""
    max_mb: float = Field(default=500, ge=1, le=100_000)
    """Beyond it the oldest sound and pictures go, and then the oldest turns."""
    sound: bool = False
    """The sound of questions and replies is kept too."""
    pictures: bool = False
    """The picture of each question is kept too."""


class MemorySettings(Section):
    by_meaning: bool = True
    """Recall finds reworded questions, with a model on the device."""


class PrivacySettings(Section):
    quiet_hours: tuple[Annotated[str, AfterValidator(_hours)], ...] = Field(
        default=(), max_length=24
    )
    """It is private every day between these local times, as in `["22:00-07:00"]`."""


class BudgetSettings(Section):
    daily_usd: float = Field(default=2, ge=0, le=100_000)
    """At this estimated cost, nothing more goes to Google until midnight."""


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
    """`okay_nabu`, `hey_jarvis`, `alexa`, `hey_mycroft`, or the path of a microWakeWord model."""
    speakers: Speakers = "same"
    """Whose speech counts: the voice that began the conversation, the enrolled one, or all."""
    turns: Literal["local", "server"] = "local"
    """Who decides that a turn has ended: the daemon or Gemini."""
    silence_ms: int = Field(default=500, ge=100, le=5000)
    """The pause that ends a turn."""
    ask_early: bool = True
    """A question is put halfway through that pause, and put again if you go on speaking."""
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


SLOWEST, FASTEST = 0.5, 3


LanguageTag = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z")]


class VoiceSettings(Section):
    volume: float = Field(default=1, ge=0.05, le=2)
    """The factor by which all sound is scaled."""
    speed: float = Field(default=1, ge=SLOWEST, le=FASTEST)
    """How fast Gemini and the device speak, at the same pitch."""
    language: LanguageTag | None = None
    """The language of the device's own words. Unset, it is `gemini.language`, or else English.
    Spoken commands with no network, and spoken approval, work only in English."""


class GeminiSettings(Section):
    model: str = Field(default="gemini-3.8-live", pattern=r"^[\w./-]{1,200}\Z")
    """The Live model."""
    voice: str | None = Field(default=None, max_length=100)
    """One of Google's voices, such as `Kore`."""
    language: LanguageTag | None = None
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
    certificate: AbsolutePath | None = None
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
    def language(self) -> str:
        """That of the device's own words."""
        return self.voice.language or self.gemini.language or "en"

    @property
    def server_turns(self) -> bool:
        """Streamed frames fall outside any `activityStart`, so they need server turns."""
        return self.listen.turns == "server" or self.camera.send == "stream"
