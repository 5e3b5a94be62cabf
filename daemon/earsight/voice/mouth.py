"""Implements `ports.Voice`."""

from earsight.config.settings import VoiceSettings
from earsight.events import Bus, Earcon, EarconPlayed, Transcript
from earsight.ports import EchoReference, SoundOut
from earsight.problems import Problems
from earsight.voice import earcons
from earsight.voice.playback import Playback
from earsight.voice.speech import CannotSpeak, Synthesizer


class Mouth:
    def __init__(
        self,
        speaker: SoundOut,
        echo: EchoReference,
        synthesizer: Synthesizer,
        settings: VoiceSettings,
        bus: Bus,
        problems: Problems,
    ) -> None:
        self._playback = Playback(speaker, echo, settings)
        self._speaker = speaker
        self._synthesizer = synthesizer
        self._bus = bus
        self._problems = problems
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
        try:
            self.play(await self._synthesizer.speak(text, language))
        except CannotSpeak as error:
            self._problems.report("voice", "The device cannot speak.", str(error))
            self.chime(Earcon.ERROR)
        else:
            self._problems.clear("voice")

    async def played(self) -> bool:
        await self._playback.drained()
        return self._playback.audible
