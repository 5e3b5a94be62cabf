"""Implements `ports.Voice`."""

import unicodedata
from collections.abc import Awaitable, Callable

from anyascii import anyascii

from earsight.config.settings import VoiceSettings
from earsight.events import Bus, Earcon, EarconPlayed, Transcript
from earsight.ports import EchoReference, SoundOut
from earsight.problems import Problems
from earsight.voice import earcons
from earsight.voice.playback import Playback
from earsight.voice.speech import CannotSpeak, Synthesizer

_LAST_LATIN = "\u024f"


class Mouth:
    def __init__(
        self,
        speaker: SoundOut,
        echo: EchoReference,
        synthesizer: Synthesizer,
        settings: VoiceSettings,
        bus: Bus,
        problems: Problems,
        shown_whole: Callable[[], Awaitable[bool]],
    ) -> None:
        self._playback = Playback(speaker, echo, settings)
        self._speaker = speaker
        self._synthesizer = synthesizer
        self._bus = bus
        self._problems = problems
        self._shown_whole = shown_whole
        self.pause = self._playback.pause
        self.resume = self._playback.resume
        self.stop = self._playback.stop
        self.wait_for_speaker = speaker.wait_until_back

    @property
    def speaking(self) -> bool:
        return self._playback.speaking

    @property
    def worn(self) -> bool:
        return self._speaker.worn

    @property
    def cut_bytes(self) -> int:
        return self._playback.cut_bytes

    def play(self, pcm: bytes) -> None:
        self._playback.add(pcm, words=True)

    def chime(self, earcon: Earcon) -> None:
        self._playback.add(earcons.render(earcon), words=False)
        self._bus.publish(EarconPlayed(earcon))

    async def say(self, text: str, language: str | None = None, *, secret: bool = False) -> None:
        if not secret:
            self._bus.publish(Transcript("device", text))
        await self._speak(text, language)

    async def read_out(self, text: str) -> bool:
        self._bus.publish(Transcript("device", text))
        spoken = await self._speak(_pronounceable(text), None) and self._speaker.present
        return (await self.played() and spoken) or await self._shown_whole()

    async def played(self) -> bool:
        await self._playback.drained()
        return self._playback.audible

    async def _speak(self, text: str, language: str | None) -> bool:
        try:
            self.play(await self._synthesizer.speak(text, language))
        except CannotSpeak as error:
            self._problems.report("voice", "The device cannot speak.", str(error))
            self.chime(Earcon.ERROR)
            return False
        self._problems.clear("voice")
        return True


def _pronounceable(text: str) -> str:
    """An English voice skips many letters that a model can read, or gives only their numbers."""
    return "".join(
        anyascii(char)
        if char > _LAST_LATIN and unicodedata.category(char).startswith(("L", "M", "Nd", "So"))
        else char
        for char in text
    )
