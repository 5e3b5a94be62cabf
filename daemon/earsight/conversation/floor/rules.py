"""Who has the floor. Sounds, gestures and the time go in, and commands come out; no I/O.

    IDLE --speech, hold--> CAPTURING --pause, release, limit--> BUSY --finish--> IDLE
    IDLE --take--> BUSY                          a typed question, an announcement, a repeat
    IDLE --take--> READING_BACK --> CONFIRMING   an action that needs approval

Being awake runs across all of these: the wearer has addressed the daemon, so speech alone opens
a turn. Idle and awake is `listening`; idle and not is `asleep`.
"""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from earsight.config.settings import ListenSettings
from earsight.events import Earcon, State
from earsight.ports import Sound, Speech
from earsight_drivers.types import Gesture

FIRST_WORD_S = 6
"""How long it listens for a question after the wake word or a tap."""
FIRST_WAITING_SOUND_S = 2
NEXT_WAITING_SOUND_S = 4
_BREATH_S = 0.3  # a shorter gap in the daemon's speech is no change of state
_LAST_SYLLABLE_S = 0.2  # a button's release arrives ahead of the sound from that moment


class Phase(Enum):
    IDLE = auto()
    CAPTURING = auto()
    BUSY = auto()
    READING_BACK = auto()
    CONFIRMING = auto()


class Do(Enum):
    WAKE = auto()  # get the connection and the camera ready
    SLEEP = auto()
    DOZE = auto()  # sleep, but keep the connection a moment: a key or a button may ask again
    END_TURN = auto()
    STOP = auto()  # end whatever has the floor, and fall silent
    PAUSE = auto()
    RESUME = auto()
    REPEAT = auto()
    APPROVE = auto()
    REFUSE = auto()
    END_PRIVACY = auto()


@dataclass(frozen=True)
class BeginTurn:
    """Implies `Do.STOP`."""

    began_at: float
    follow_up: bool = False
    held: bool = False


Command = Do | BeginTurn | Earcon


class Floor:
    def __init__(self, settings: ListenSettings) -> None:
        self._settings = settings
        self.phase = Phase.IDLE
        self.private = False
        self._awake = False
        self._deadline = inf  # for a first word, a turn's end or a waiting sound, by the phase
        self._turns = 0  # since the wearer last addressed the daemon
        self._held = False
        self._paused = False
        self._speaking = False
        self._spoke_at = -inf
        self._utterance: float | None = None  # when the speech now being heard began
        self._spent_utterance: float | None = None  # one that may open no further turn
        self._veiled_from = inf  # from here, first words may lie under the echo of the voice
        self._veil_lifts_at = -inf

    @property
    def state(self) -> State:
        if self.private:
            return State.PRIVATE
        match self.phase:
            case Phase.IDLE:
                return State.LISTENING if self._awake else State.ASLEEP
            case Phase.CAPTURING:
                return State.LISTENING
            case Phase.BUSY:
                return State.SPEAKING if self._speaking else State.THINKING
            case Phase.READING_BACK | Phase.CONFIRMING:
                return State.CONFIRMING

    @property
    def expectant(self) -> bool:
        """The wearer has addressed the daemon, and has yet to ask."""
        return self._awake and self._turns == 0

    @property
    def free(self) -> bool:
        """The daemon may speak: nobody else is, and the wearer is not about to."""
        return self.phase is Phase.IDLE and not self.expectant and not self._hears_new_speech

    @property
    def wants_wake_word(self) -> bool:
        return self._settings.mode == "wake" and not self.private

    @property
    def wants_speech(self) -> bool:
        return self.phase in (Phase.CAPTURING, Phase.CONFIRMING) or self._speech_opens_turn

    def hear(self, sound: Sound, *, speaking: bool) -> list[Command]:
        if speaking:
            self._spoke_at = sound.at
        self._speaking = sound.at < self._spoke_at + _BREATH_S
        self._utterance = None if sound.speech is Speech.NONE else sound.speech_began_at
        self._note_veil(sound)
        if self.phase is Phase.CAPTURING:
            if sound.wake_word:
                self._turns = 1
            ended = sound.speech is Speech.NONE and not self._held
            return self.end_turn(sound.at) if ended or sound.at >= self._deadline else []
        if sound.wake_word and not (self.phase is Phase.BUSY and self._gestures_only):
            return [Do.STOP, *self._listen(sound.at)]
        if self._hears_new_speech:
            return self._on_speech(sound)
        if self._paused:
            self._paused = False
            return [Do.RESUME]
        return self._on_time(sound.at)

    def gesture(self, gesture: Gesture, now: float) -> list[Command]:
        if self.private:
            return self._gesture_in_private(gesture)
        match gesture, self.phase:
            case Gesture.HOLD, _ if not self._held:
                self._turns = 0
                return [*self._begin_turn(now, now, held=True), Earcon.LISTENING]
            case Gesture.RELEASE, Phase.CAPTURING if self._held:
                if self._utterance is None:
                    return self.end_turn(now)
                self._held, self._deadline = False, now + _LAST_SYLLABLE_S
            case Gesture.TAP, Phase.READING_BACK | Phase.CONFIRMING:
                return [Do.REFUSE]
            case Gesture.DOUBLE_TAP, Phase.CONFIRMING:
                return [Do.APPROVE]
            case Gesture.TAP, Phase.IDLE if not self._awake:
                return self._listen(now)
            case Gesture.TAP, _:
                return self.abandon()
            case Gesture.DOUBLE_TAP, Phase.IDLE if not self._awake:
                self.take(Phase.BUSY)
                return [Do.REPEAT]
        return []

    def set_private(self, private: bool) -> list[Command]:
        changed, self.private = private != self.private, private
        if not changed:
            return []
        return self.abandon() if private else [Earcon.LISTENING]

    def abandon(self) -> list[Command]:
        """End whatever has the floor, and the conversation with it."""
        return [Do.STOP, *self._sleep(Do.SLEEP)]

    def end_turn(self, now: float) -> list[Command]:
        self._spent_utterance = self._utterance
        self.take(Phase.BUSY, wait_from=now)
        return [Do.END_TURN]

    def take(self, phase: Phase, *, wait_from: float = inf) -> None:
        """The daemon has the floor. From `wait_from`, the wearer is waiting to hear something."""
        self._enter(phase, wait_from + FIRST_WAITING_SOUND_S)

    def finish(self, now: float, *, goodbye: bool = False) -> list[Command]:
        """Whatever had the floor is done."""
        resume: list[Command] = [Do.RESUME] if self._paused else []
        if not self._awake:
            self._enter(Phase.IDLE, inf)
            return [*resume, Do.SLEEP if goodbye else Do.DOZE]
        if goodbye or not self._may_follow_up:
            dozes = self._settings.mode == "push" and not goodbye
            return [*resume, *self._sleep(Do.DOZE if dozes else Do.SLEEP)]
        self._enter(Phase.IDLE, now + self._settings.follow_up_s)
        return resume

    @property
    def _gestures_only(self) -> bool:
        return self._settings.barge_in == "gesture"

    @property
    def _may_follow_up(self) -> bool:
        return self._settings.mode != "push" and self._turns <= self._settings.max_follow_ups

    @property
    def _speech_opens_turn(self) -> bool:
        always = self._settings.mode == "open" and not self.private
        if self.phase is Phase.IDLE:
            return always or self._awake
        if self.phase is Phase.BUSY and not self._gestures_only:
            return self._may_follow_up if self._awake else always
        return False

    @property
    def _hears_new_speech(self) -> bool:
        return self._speech_opens_turn and self._utterance not in (None, self._spent_utterance)

    def _gesture_in_private(self, gesture: Gesture) -> list[Command]:
        if gesture is Gesture.TAP and self.phase is Phase.BUSY:  # an alarm is ringing
            return self.abandon()
        return [Do.END_PRIVACY] if gesture is Gesture.DOUBLE_TAP else []

    def _note_veil(self, sound: Sound) -> None:
        """Speech that runs on from the echo, with no pause to end a turn, may have begun in it."""
        if sound.own_voice and self.expectant:
            self._veiled_from = min(self._veiled_from, sound.at)
            self._veil_lifts_at = sound.at + self._settings.silence_ms / 1000
        elif not self.expectant or (self._utterance is None and sound.at > self._veil_lifts_at):
            self._veiled_from = inf

    def _on_speech(self, sound: Sound) -> list[Command]:
        if sound.speech is Speech.SURE:
            return self._begin_turn(min(sound.speech_began_at, self._veiled_from), sound.at)
        # Fall silent at the first sound, but give up the floor only to real speech.
        if self._speaking and not self._paused:
            self._paused = True
            return [Do.PAUSE]
        return []

    def _on_time(self, now: float) -> list[Command]:
        if self.phase is Phase.IDLE and now >= self._deadline:
            return self._sleep(Do.SLEEP)
        if self.phase is Phase.BUSY and self._deadline < inf:
            if self._speaking:
                self._deadline = now + FIRST_WAITING_SOUND_S
            elif now >= self._deadline:
                self._deadline = now + NEXT_WAITING_SOUND_S
                return [Earcon.WAITING]
        return []

    def _listen(self, now: float) -> list[Command]:
        self._awake, self._turns = True, 0
        self._enter(Phase.IDLE, now + FIRST_WORD_S)
        return [Do.WAKE, Earcon.LISTENING]

    def _begin_turn(self, began_at: float, now: float, *, held: bool = False) -> list[Command]:
        follow_up = self._turns > 0
        self._awake = True
        self._turns += 1
        self._enter(Phase.CAPTURING, now + self._settings.max_turn_s)
        self._held = held
        return [BeginTurn(began_at, follow_up, held)]

    def _sleep(self, how: Do) -> list[Command]:
        self._awake, self._turns = False, 0
        self._spent_utterance = self._utterance
        self._enter(Phase.IDLE, inf)
        return [how, Earcon.SLEEPING]

    def _enter(self, phase: Phase, deadline: float) -> None:
        self.phase, self._deadline, self._spoke_at = phase, deadline, -inf
        self._held = self._paused = self._speaking = False
