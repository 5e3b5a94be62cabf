"""Interprets between two languages, for anybody who speaks.

It has its own connections, with no tools and no pictures, and writes to neither the history nor the
recap. So what a stranger says can do nothing, then or later.
"""

import asyncio
from collections import deque
from typing import NoReturn

from earsight.audio.vad import AudioFrame, Speech
from earsight.clock import now
from earsight.conversation.capture import Capture
from earsight.conversation.turn_state import BeginTurn
from earsight.events import Earcon, EarconPlayed, Event, Pressed, State, StateChanged, Transcript
from earsight.gemini.live import LiveError
from earsight.i18n import msg, sentences
from earsight.live.question import Question
from earsight.live.translation import Translator
from earsight.modes.mode import Mode, ModeHost, ModeRun
from earsight.types import Announcement, Answer, ToolError
from earsight.waits import first_of
from earsight_drivers.types import Gesture

IDLE_S = 120
_LONGEST_LANGUAGES = 100
_MOST_FAILURES = 3
_MOST_WAITING = 20
_PRE_ROLL_OVER_OWN_VOICE = 4  # frames: enough for a first consonant, and too few for a word
_TOO_LONG = Announcement(msg("That was too long, so I missed the end. Please pause more often."))
_SAY_AGAIN = msg("I did not interpret that. Please say it again.")


class Interpret(Mode):
    request = msg("send all that is said here to Google, to interpret")
    stopped = msg("I have stopped interpreting.")
    captures = "audio"
    billed = True
    default_minutes = longest_minutes = 30

    async def prepare(self, about: str) -> str:
        if not 0 < len(about.strip()) <= _LONGEST_LANGUAGES:
            raise ToolError(msg("Name the two languages, as in English and Spanish."), retry=True)
        try:
            await self.host.live.prepare()
        except LiveError as error:
            raise ToolError(error.message) from None
        return msg(
            "I am interpreting {about}. All that is said now goes to Google.", about=about.strip()
        )

    async def run(self, run: ModeRun) -> str:
        interpreter = Interpreter(self.host, run.about)
        with self.host.bus.subscribed(interpreter.on_event), self.host.conversation.interpreting():
            await interpreter.run()
            # If the wearer is saying "stop interpreting", that must find the mode still on.
            await interpreter.wearer_done.wait()
        return self.stopped


class Interpreter:
    """Listens, translates and speaks at once, so that nobody has to wait for their turn."""

    def __init__(self, host: ModeHost, languages: str) -> None:
        self._host = host
        self._translator = Translator(host.live, languages, host.settings, host.bus)
        self._utterances: asyncio.Queue[Question] = asyncio.Queue()
        self._to_say: asyncio.Queue[Answer | Announcement] = asyncio.Queue()
        self._capture = Capture()
        self._held_back: deque[AudioFrame] = deque(maxlen=_PRE_ROLL_OVER_OWN_VOICE)
        self._spent: float | None = None  # speech that ran over the limit, by when it began
        self._paused = self._alarm_playing = False
        self._addressed = asyncio.Event()
        self.wearer_done = asyncio.Event()

    async def run(self) -> None:
        """Return when the wearer turns to the device. Any other end is a `ToolError`."""
        try:
            await first_of(self._addressed.wait(), self._listen(), self._translate(), self._speak())
        finally:
            self._hold_playback(False)

    def on_event(self, event: Event) -> None:
        match event:
            case Pressed(Gesture.TAP) if not self._alarm_playing:
                self._addressed.set()
                self.wearer_done.set()
            case StateChanged(State.LISTENING):
                self._addressed.set()
            case StateChanged(state):
                self._alarm_playing &= state is not State.ASLEEP
                if self._addressed.is_set() and state is not State.THINKING:
                    self.wearer_done.set()
            case EarconPlayed(Earcon.ALARM):
                self._alarm_playing = True

    async def _listen(self) -> None:
        idle_at = now() + IDLE_S
        with self._host.audio.subscribe(speech=True) as frames:
            async for frame in frames:
                if self._addressed.is_set():
                    return
                self._hear(frame)
                if frame.speech is Speech.SURE or self._host.output.speaking:
                    idle_at = frame.at + IDLE_S
                if frame.at > idle_at:
                    raise ToolError(msg("I have heard nobody for two minutes."))
                if self._utterances.qsize() + self._to_say.qsize() > _MOST_WAITING:
                    raise ToolError(msg("I cannot keep up with what is said."))

    def _hear(self, frame: AudioFrame) -> None:
        """As with a barge-in, playback pauses at the first sound, and waits for the speaker.

        An echo then dies away, so only a real voice lasts long enough to be interpreted.
        """
        capture, began_at = self._capture, frame.speech_began_at
        voice = frame.speech is not Speech.NONE and began_at != self._spent
        self._hold_playback(voice and not self._alarm_playing)
        self._held_back.append(frame)
        while self._held_back and (voice or not frame.own_voice):
            capture.add(self._held_back.popleft(), capturing=not capture.ended)
        if capture.ended:
            if voice and frame.speech is Speech.SURE:
                self._utterances.put_nowait(capture.begin(BeginTurn(began_at), None))
        elif not voice:
            capture.end()
        elif frame.at > began_at + self._host.settings.listen.max_turn_s:
            capture.end()
            self._spent = began_at
            self._to_say.put_nowait(_TOO_LONG)

    def _hold_playback(self, hold: bool) -> None:
        if hold:
            self._host.output.pause()
        elif self._paused:
            self._host.output.resume()
        self._paused = hold

    async def _translate(self) -> NoReturn:
        failures = 0
        while True:
            utterance = await self._utterances.get()
            try:
                await self._translator.translate(utterance, self._to_say.put_nowait)
                failures = 0
            except LiveError as error:
                failures += 1
                if error.cause.lasting or failures == _MOST_FAILURES:
                    self._host.problems.report("mode.interpret", error.message, error.fix)
                    raise ToolError(error.message) from None
                self._to_say.put_nowait(Announcement(sentences(error.message, _SAY_AGAIN)))

    async def _speak(self) -> NoReturn:
        announcer = self._host.announcer
        while True:
            said = await self._to_say.get()
            if isinstance(said, Announcement):
                await announcer.announce(said)
                continue
            self._host.bus.publish(Transcript("model", said.text))
            while not await announcer.recite([said.audio]):
                pass  # an alarm cut it short, or the speaker went out of range
