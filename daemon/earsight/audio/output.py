"""All that the wearer hears, in one playback queue that is paced to real time.

Replies arrive several times faster than they play. They wait here, and not in the speaker, so
that an interruption can silence them at once.
"""

import asyncio
import unicodedata
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from anyascii import anyascii

from earsight.audio import earcons, time_stretch
from earsight.audio.echo import EchoControl
from earsight.audio.tts import CannotSpeak, Synthesizer
from earsight.audio.verbalize import verbalized
from earsight.clock import now
from earsight.config.settings import Settings, VoiceSettings
from earsight.devices.speaker import SpeakerProxy
from earsight.events import Bus, Earcon, EarconPlayed, Transcript
from earsight.i18n import Message, has_voice, is_english, msg
from earsight.problems import Problems
from earsight.types import Phrase, Piece
from earsight_drivers.types import SAMPLE_BYTES, SPEAKER_BYTES_PER_S, SPEAKER_RATE

NOTHING_HEARD = msg("I have not answered anything yet.")
_LAST_LATIN = "\u024f"
_STRETCH_BYTES = SPEAKER_BYTES_PER_S // 20


@dataclass(frozen=True)
class RecordedPhrase(Phrase):
    """It is played in the voice that first said it."""

    pcm: bytes = field(default=b"", repr=False)


class AudioOutput:
    def __init__(
        self,
        speaker: SpeakerProxy,
        echo: EchoControl,
        synthesizer: Synthesizer,
        settings: Settings,
        bus: Bus,
        problems: Problems,
        shown_whole: Callable[[], Awaitable[bool]],
    ) -> None:
        self._playback = Playback(speaker, echo, settings.voice)
        self._speaker = speaker
        self._settings = settings
        self._synthesizer = synthesizer
        self._bus = bus
        self._problems = problems
        self._shown_whole = shown_whole
        self.last_heard: Sequence[Piece] = ()
        """The last answer, announcement or recital. `AnswerPlayer` alone writes it."""
        self.pause = self._playback.pause
        self.resume = self._playback.resume
        self.stop = self._playback.stop
        self.wait_for_speaker = speaker.wait_until_back

    @property
    def speaking(self) -> bool:
        """Words are queued or playing. An earcon does not count."""
        return self._playback.speaking

    @property
    def worn(self) -> bool:
        return self._speaker.worn

    @property
    def cut_bytes(self) -> int:
        """How much speech the last `stop` threw away."""
        return self._playback.cut_bytes

    def play(self, pcm: bytes, *, continues: bool = False) -> None:
        """Queue speech, which is played at `voice.speed`."""
        if self._settings.voice.speed == 1 or time_stretch.library():
            self._problems.clear("speed")
        else:
            self._problems.report("speed", time_stretch.NOT_INSTALLED, time_stretch.FIX)
        self._playback.add(pcm, words=True, stretched=True, continues=continues)

    async def play_piece(self, piece: Piece) -> bool:
        """Wait, and return whether all of it could be heard. Bare audio may be music."""
        if isinstance(piece, bytes):
            self._playback.add(piece, words=True)
        else:
            for phrase in piece:
                if isinstance(phrase, RecordedPhrase):
                    self.play(phrase.pcm)
                else:
                    await self.say(phrase.text, phrase.language)
        return await self.played()

    def chime(self, earcon: Earcon) -> None:
        self._playback.add(earcons.render(earcon), words=False)
        self._bus.publish(EarconPlayed(earcon))

    async def say(self, text: str, language: str | None = None, *, secret: bool = False) -> None:
        """Queue text in the device's own voice. A `secret` is left out of the transcript."""
        phrases = await self._phrases(text, language)
        if not secret:
            self._publish(phrases)
        await self._speak([*map(_verbalized, phrases)])

    async def read_out(self, text: str, *, literal: bool = True) -> bool:
        """Say it and wait. Return whether all of it was played, or else drawn on a display.

        What is to be approved is `literal`: in a command or an address, 1/2 is no fraction.
        """
        self._publish(phrases := await self._phrases(text, None))
        phrases = phrases if literal else [*map(_verbalized, phrases)]
        phrases = [Phrase(_pronounceable(p.text, p.language), p.language) for p in phrases]
        spoken = await self._speak(phrases) and self._speaker.present
        return (await self.played() and spoken) or await self._shown_whole()

    async def played(self) -> bool:
        """Wait until the queue has played out, and return whether all of it could be heard."""
        await self._playback.drained()
        return self._playback.audible

    async def _phrases(self, text: str, language: str | None) -> list[Phrase]:
        """A message is put into the wearer's language. Any other text is said as it is."""
        wearers = self._settings.language
        if not isinstance(text, Message) or is_english(wearers):
            return [Phrase(text, language)]
        return await asyncio.to_thread(_translated, text, wearers)

    def _publish(self, phrases: list[Phrase]) -> None:
        self._bus.publish(Transcript("device", "".join(phrase.text for phrase in phrases)))

    async def _speak(self, phrases: Sequence[Phrase]) -> bool:
        """Its clauses count as one: `stop` ends them all, and if one is lost none was heard."""
        playback, stops = self._playback, None
        try:
            for phrase in phrases:
                async for pcm in self._synthesizer.speak(phrase.text, phrase.language):
                    if stops not in (None, playback.stops):
                        return False
                    self.play(pcm, continues=stops is not None)
                    stops = playback.stops
        except CannotSpeak as error:
            self._problems.report("voice", msg("The device cannot speak."), str(error))
            self.chime(Earcon.ERROR)
            return False
        self._problems.clear("voice")
        return True


@dataclass
class _Clip:
    pcm: bytearray
    words: bool
    """Speech, as opposed to an earcon."""
    stretched: bool = False
    """It follows `voice.speed`."""
    ready: bytearray = field(default_factory=bytearray)
    """What comes before `pcm`, and is at its final speed."""
    stretcher: time_stretch.TimeStretcher | None = None

    def take(self, size: int, speed: float, *, flush: bool) -> bytes:
        """Up to `size` bytes. Stretching only what is due keeps a long clip off the event loop."""
        while len(self.ready) < size and (whole := len(self.pcm) - len(self.pcm) % SAMPLE_BYTES):
            if self.stretched and speed != 1 and (sonic := time_stretch.library()):
                self.stretcher = self.stretcher or time_stretch.TimeStretcher(sonic)
            step = min(whole, _STRETCH_BYTES if self.stretcher else size)
            pcm = bytes(self.pcm[:step])
            del self.pcm[:step]
            self.ready += self.stretcher.process(pcm, speed) if self.stretcher else pcm
        if flush and self.stretcher and not self.ready:
            self.ready += self.stretcher.flush()
            self.stretcher = None
        taken = bytes(self.ready[:size])
        del self.ready[:size]
        return taken


class Playback:
    def __init__(self, speaker: SpeakerProxy, echo: EchoControl, settings: VoiceSettings) -> None:
        self._speaker = speaker
        self._echo = echo
        self._settings = settings
        self._queue: deque[_Clip] = deque()
        self._ends_at = 0.0  # when what the speaker has been given runs out
        self._words_end_at = 0.0
        self._last_words = b""  # the newest that the speaker was given, to take back on a pause
        self._paused = False
        self._timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._idle.set()
        self.cut_bytes = 0
        self.stops = 0
        self.audible = True
        """Nothing has been lost to an absent speaker since the queue was last empty."""

    @property
    def speaking(self) -> bool:
        return now() < self._words_end_at or any(clip.words for clip in self._queue)

    def add(
        self, pcm: bytes, *, words: bool, stretched: bool = False, continues: bool = False
    ) -> None:
        if self._idle.is_set():
            self.audible = self.audible or not continues
            self._idle.clear()
        if self._queue and (self._queue[-1].words, self._queue[-1].stretched) == (words, stretched):
            self._queue[-1].pcm += pcm
        else:
            self._queue.append(_Clip(bytearray(pcm), words, stretched))
        self._feed()

    def pause(self) -> None:
        if unplayed := _length(self._words_end_at - now()):
            taken_back = bytearray(self._last_words[-unplayed:])
            self._queue.appendleft(_Clip(bytearray(), words=True, ready=taken_back))
        self._paused = True
        self._silence()

    def resume(self) -> None:
        self._paused = False
        self._feed()

    def stop(self) -> None:
        speed = self._settings.speed  # `cut_bytes` counts the speech as it came
        self.cut_bytes = _length((self._words_end_at - now()) * speed) + sum(
            len(clip.pcm) + _length(len(clip.ready) / SPEAKER_BYTES_PER_S * speed)
            for clip in self._queue
            if clip.words
        )
        self.stops += 1
        self._queue.clear()
        self._silence()
        self.resume()

    async def drained(self) -> None:
        await self._idle.wait()

    def _silence(self) -> None:
        if self._ends_at > now():
            self._speaker.flush()
            self._echo.flushed(now())
        self._ends_at = self._words_end_at = 0.0

    def _feed(self) -> None:
        """Top the speaker up to its lead, and come back when a third of that has played."""
        if self._timer:
            self._timer.cancel()
        if self._paused:
            return
        lead_s, moment = self._speaker.lead_s, now()
        margin_s = lead_s * 2 / 3
        while self._queue and (room := _length(min(lead_s, moment + lead_s - self._ends_at))):
            clip = self._queue[0]
            # A flush in mid-word would click, so more speech is given a moment to arrive.
            flush = len(self._queue) > 1 or self._ends_at - moment < lead_s / 2
            if pcm := clip.take(room, self._settings.speed, flush=flush):
                self._write(pcm, clip.words, max(moment, self._ends_at))
            elif clip.stretcher:
                margin_s = lead_s / 3
                break
            if len(clip.pcm) < SAMPLE_BYTES and not (clip.ready or clip.stretcher):
                self._queue.popleft()
        if self._queue or self._ends_at - moment > 0.001:
            due = self._ends_at - (margin_s if self._queue else 0)
            self._timer = asyncio.get_running_loop().call_at(due, self._feed)
        else:
            self.audible &= not self._speaker.away
            self._idle.set()

    def _write(self, pcm: bytes, words: bool, at: float) -> None:
        loud = _scaled(pcm, self._settings.volume)
        self._speaker.write(loud)
        self.audible &= not self._speaker.away
        self._ends_at = at + len(pcm) / SPEAKER_BYTES_PER_S
        if words:
            self._words_end_at = self._ends_at
            self._last_words = (self._last_words + pcm)[-_length(self._speaker.lead_s) :]
            self._echo.playing(loud, at)


def _translated(message: Message, language: str) -> list[Phrase]:
    from earsight.i18n import catalog

    spans = catalog.load(language).render(message)
    return [Phrase(span.text, None if span.english else language) for span in spans]


def _verbalized(phrase: Phrase) -> Phrase:
    return Phrase(verbalized(phrase.text, phrase.language), phrase.language)


def _pronounceable(text: str, language: str | None) -> str:
    """A voice skips many letters of other scripts than its own, or gives only their numbers."""
    native: Collection[str] = ()
    if language and has_voice(language):
        from earsight.i18n import catalog

        native = catalog.load(language).native_letters(text)
    return "".join(
        anyascii(char)
        if char > _LAST_LATIN
        and char not in native
        and unicodedata.category(char).startswith(("L", "M", "Nd", "So"))
        else char
        for char in text
    )


def _length(seconds: float) -> int:
    return max(0, int(seconds * SPEAKER_RATE)) * SAMPLE_BYTES


def _scaled(pcm: bytes, volume: float) -> bytes:
    if volume == 1:
        return pcm
    return bytes((np.frombuffer(pcm, "<i2") * volume).clip(-32768, 32767).astype("<i2"))
