"""Who has the turn. Audio frames, gestures and the time go in, and commands come out; no I/O.

    IDLE --speech, hold--> CAPTURING --pause, release, limit--> BUSY --finish--> IDLE
    IDLE --take--> BUSY                          a typed question, an announcement, a repeat
    IDLE --take--> READING_BACK --> CONFIRMING   an action that needs approval

Being awake runs across all of these: the wearer has addressed the daemon, so speech alone opens
a turn. Idle and awake is `listening`; idle and not is `asleep`.

Halfway through the pause, the turn may end early, so that work on it can begin. It is still
CAPTURING then, and if the wearer goes on, the early end is taken back.

Unless `speakers` is `any`, speech with no wake word or gesture opens a turn only once its voice
has been judged: see `speaker_filter.py`.
"""

from collections import deque
from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from earsight.audio.vad import AudioFrame, Speech
from earsight.audio.voiceprint import SpeakerMatch
from earsight.config.settings import ListenSettings, Speakers
from earsight.conversation.speaker_filter import LONGEST_HOLD_S, CheckSpeaker, SpeakerFilter
from earsight.events import Earcon, State
from earsight_drivers.types import Gesture

FIRST_WORD_S = 6
"""How long it listens for a question after the wake word or a tap."""
WAKE_WORD_S = 1.3
"""The wake word lies within this long before it is detected."""
FIRST_WAITING_SOUND_S = 2
NEXT_WAITING_SOUND_S = 4
_BREATH_S = 0.3  # a shorter gap in the daemon's speech is no change of state
_LAST_SYLLABLE_S = 0.2  # a button's release arrives ahead of the audio from that moment
_LONGEST_EARLY_S = 15  # a longer question would be slow to send again
_PAUSES_REMEMBERED, _MOST_RESUMED_PAUSES = 8, 2


class TurnPhase(Enum):
    IDLE = auto()
    CAPTURING = auto()
    BUSY = auto()
    READING_BACK = auto()
    CONFIRMING = auto()


class Do(Enum):
    WAKE = auto()  # get the connection and the camera ready
    SLEEP = auto()
    SLEEP_CONNECTED = auto()  # keep the connection a moment: a key or a button may ask again
    END_EARLY = auto()
    GO_ON = auto()  # the early end was only a pause
    END_TURN = auto()
    STOP = auto()  # end whatever has the turn, and fall silent
    PAUSE = auto()
    RESUME = auto()
    REPEAT = auto()
    APPROVE = auto()
    REFUSE = auto()
    END_PRIVACY = auto()


@dataclass(frozen=True)
class BeginTurn:
    """It ends whatever has the turn. Unlike `Do.STOP`, it leaves tool calls running."""

    began_at: float
    follow_up: bool = False
    push_to_talk: bool = False
    not_before: float = -inf
    """Even its pre-roll must not reach back past this."""


TurnCommand = Do | BeginTurn | CheckSpeaker | Earcon


class EarlyEndPolicy:
    """When a pause may be taken for the end of a turn. Each mistake costs a billed request."""

    def __init__(self, settings: ListenSettings) -> None:
        self._settings = settings
        self._resumed: deque[bool] = deque(maxlen=_PAUSES_REMEMBERED)  # for each pause
        self._began_at = 0.0
        self._pausing = False

    def begin(self, now: float) -> None:
        self._began_at, self._pausing = now, False

    def on_audio(self, frame: AudioFrame) -> list[TurnCommand]:
        """Pauses are counted even while it backs off, so that it can begin again."""
        if frame.pausing == self._pausing:
            return []
        self._pausing = frame.pausing
        if not frame.pausing:
            self._resumed.append(True)
            return [Do.GO_ON]
        fluent = sum(self._resumed) <= _MOST_RESUMED_PAUSES
        short = frame.at <= self._began_at + _LONGEST_EARLY_S
        return [Do.END_EARLY] if self._settings.ask_early and fluent and short else []

    def end(self) -> None:
        if self._pausing:
            self._resumed.append(False)


class TurnState:
    def __init__(self, settings: ListenSettings) -> None:
        self._settings = settings
        self.phase = TurnPhase.IDLE
        self.private = False
        self.interpreting = False
        """Others are talking to the device, so only the wake word or a hold addresses it."""
        self.speakers: Speakers = "any"
        self._filter = SpeakerFilter()
        self._wake_check: CheckSpeaker | None = None
        self._by_gesture = False  # the conversation was begun by one
        self._told_of_refusal = False
        self._awake = False
        self._began_while_interpreting = False
        self._deadline = inf  # for a first word, a turn's end or a waiting sound, by the phase
        self._turns = 0  # since the wearer last addressed the daemon
        self._early = EarlyEndPolicy(settings)
        self._held = False
        self._paused = False
        self._speaking = False
        self._spoke_at = -inf
        self._utterance: float | None = None  # when the speech now being heard began
        self._spent_utterance: float | None = None  # one that may open no further turn
        self._masked_from = inf  # from here, first words may lie under the echo of playback
        self._unmasked_at = -inf

    @property
    def state(self) -> State:
        if self.private:
            return State.PRIVATE
        match self.phase:
            case TurnPhase.IDLE:
                return State.LISTENING if self._awake else State.ASLEEP
            case TurnPhase.CAPTURING:
                return State.LISTENING
            case TurnPhase.BUSY:
                return State.SPEAKING if self._speaking else State.THINKING
            case TurnPhase.READING_BACK | TurnPhase.CONFIRMING:
                return State.CONFIRMING

    @property
    def expectant(self) -> bool:
        """The wearer has addressed the daemon, and has yet to ask."""
        return self._awake and self._turns == 0

    @property
    def free(self) -> bool:
        """The daemon may speak: nobody else is, and the wearer is not about to."""
        about_to = self.expectant or self._hears_new_speech or self.judging
        return self.phase is TurnPhase.IDLE and not about_to

    @property
    def judging(self) -> bool:
        """Speech that may well be the wearer's is being held back."""
        return bool(self._wake_check) or (
            self._filter.holding and not self._filter.continues_refused
        )

    @property
    def wants_wake_word(self) -> bool:
        return self._mode == "wake" and not self.private

    @property
    def wants_speech(self) -> bool:
        heard = self.phase in (TurnPhase.CAPTURING, TurnPhase.CONFIRMING)
        return heard or self._speech_opens_turn or self.judging

    def on_audio(self, frame: AudioFrame, *, speaking: bool) -> list[TurnCommand]:
        if speaking:
            self._spoke_at = frame.at
        self._speaking = frame.at < self._spoke_at + _BREATH_S
        self._utterance = None if frame.speech is Speech.NONE else frame.speech_began_at
        self._note_echo_masking(frame)
        if self.phase is TurnPhase.CAPTURING:
            if frame.wake_word:
                self._turns = 1
            ended = frame.speech is Speech.NONE and not self._held
            if ended or frame.at >= self._deadline:
                return self.end_turn(frame.at)
            return [] if self._held else self._early.on_audio(frame)
        if frame.wake_word and not (self.phase is TurnPhase.BUSY and self._gestures_only):
            if self.speakers != "owner":
                return self._on_wake_word(frame.at)
            self._wake_check = CheckSpeaker(frame.at - WAKE_WORD_S)
            return [self._wake_check]
        return [] if self._wake_check else self._between_turns(frame)

    def on_speaker(self, check: CheckSpeaker, match: SpeakerMatch, now: float) -> list[TurnCommand]:
        if check is self._wake_check:
            self._wake_check = None
            # A wake word is short, but to let it through for that would let everyone through.
            if match in (SpeakerMatch.SAME, SpeakerMatch.UNKNOWN):
                return self._on_wake_word(check.since + WAKE_WORD_S)
            self._spent_utterance = self._utterance
            self._filter.reset()
            return self._tell_of_refusal() if self._awake else [Earcon.IGNORED]
        let_in = self._filter.on_match(check, match, now)
        if let_in and self._speech_opens_turn:
            return self._begin_turn(check.since, now)
        return self._tell_of_refusal() if let_in is False else []

    def on_gesture(self, gesture: Gesture, now: float) -> list[TurnCommand]:
        if self.private:
            return self._gesture_in_private(gesture)
        match gesture, self.phase:
            case Gesture.HOLD, _ if not self._held:
                self._turns, self._by_gesture = 0, True
                return [*self._begin_turn(now, now, push_to_talk=True), Earcon.LISTENING]
            case Gesture.RELEASE, TurnPhase.CAPTURING if self._held:
                if self._utterance is None:
                    return self.end_turn(now)
                self._held, self._deadline = False, now + _LAST_SYLLABLE_S
            case Gesture.TAP, TurnPhase.READING_BACK | TurnPhase.CONFIRMING:
                return [Do.REFUSE]
            case Gesture.DOUBLE_TAP, TurnPhase.CONFIRMING:
                return [Do.APPROVE]
            case Gesture.TAP, TurnPhase.IDLE if not self._awake:
                return [] if self.interpreting else self._listen(now, by_gesture=True)
            case Gesture.TAP, _:
                return self.abandon()
            case Gesture.DOUBLE_TAP, TurnPhase.IDLE:
                self.take(TurnPhase.BUSY)
                return [Do.REPEAT]
        return []

    def set_private(self, private: bool) -> list[TurnCommand]:
        changed, self.private = private != self.private, private
        if not changed:
            return []
        return self.abandon() if private else [Earcon.LISTENING]

    def abandon(self) -> list[TurnCommand]:
        """End whatever has the turn, and the conversation with it."""
        return [Do.STOP, *self._sleep(Do.SLEEP)]

    def end_turn(self, now: float) -> list[TurnCommand]:
        self._spent_utterance = self._utterance
        self._early.end()
        self.take(TurnPhase.BUSY, wait_from=now)
        return [Do.END_TURN]

    def take(self, phase: TurnPhase, *, wait_from: float = inf) -> None:
        """The daemon has the turn. From `wait_from`, the wearer is waiting to hear something."""
        self._enter(phase, wait_from + FIRST_WAITING_SOUND_S)

    def finish(self, now: float, *, goodbye: bool = False) -> list[TurnCommand]:
        """Whatever had the turn is done."""
        resume: list[TurnCommand] = [Do.RESUME] if self._paused else []
        if not self._awake:
            self._enter(TurnPhase.IDLE, inf)
            return [*resume, Do.SLEEP if goodbye else Do.SLEEP_CONNECTED]
        if goodbye or not self._may_follow_up:
            stays_connected = self._settings.mode == "push" and not goodbye
            return [*resume, *self._sleep(Do.SLEEP_CONNECTED if stays_connected else Do.SLEEP)]
        self._enter(TurnPhase.IDLE, now + self._settings.follow_up_s)
        return resume

    @property
    def _mode(self) -> str:
        mode = self._settings.mode
        return "wake" if mode == "open" and self.interpreting else mode

    @property
    def _gestures_only(self) -> bool:
        return self._settings.barge_in == "gesture"

    @property
    def _may_follow_up(self) -> bool:
        allowed = self._settings.mode != "push" and not self._began_while_interpreting
        return allowed and self._turns <= self._settings.max_follow_ups

    @property
    def _speech_opens_turn(self) -> bool:
        always = self._mode == "open" and not self.private
        if self.phase is TurnPhase.IDLE:
            return always or self._awake
        if self.phase is TurnPhase.BUSY and not self._gestures_only:
            return self._may_follow_up if self._awake else always
        return False

    @property
    def _hears_new_speech(self) -> bool:
        new = self._utterance not in (None, self._spent_utterance)
        return self._speech_opens_turn and new and not self._filter.refused(self._utterance)

    @property
    def _judges_speech(self) -> bool:
        if self.expectant:
            return self.speakers == "owner" and not self._by_gesture
        return self.speakers != "any"

    def _gesture_in_private(self, gesture: Gesture) -> list[TurnCommand]:
        if gesture is Gesture.TAP and self.phase is TurnPhase.BUSY:  # an alarm is ringing
            return self.abandon()
        return [Do.END_PRIVACY] if gesture is Gesture.DOUBLE_TAP else []

    def _note_echo_masking(self, frame: AudioFrame) -> None:
        """Speech that runs on from the echo, with no pause to end a turn, may have begun in it."""
        if frame.own_voice and self.expectant:
            self._masked_from = min(self._masked_from, frame.at)
            self._unmasked_at = frame.at + self._settings.silence_ms / 1000
        elif not self.expectant or (self._utterance is None and frame.at > self._unmasked_at):
            self._masked_from = inf

    def _on_wake_word(self, at: float) -> list[TurnCommand]:
        if self._utterance is None or not (
            self._filter.holding or self._filter.refused(self._utterance)
        ):
            return [Do.STOP, *self._listen(at)]
        # It is part of speech that was held back, and makes that a new conversation's question.
        self._turns, self._by_gesture, self._told_of_refusal = 0, False, False
        began_at = max(self._utterance, at - WAKE_WORD_S)
        self._filter.admit_from(began_at)
        return self._begin_turn(began_at, at)

    def _between_turns(self, frame: AudioFrame) -> list[TurnCommand]:
        if not self._speech_opens_turn:
            self._filter.reset()
        checks = self._filter.on_audio(frame)
        if self._hears_new_speech or self.judging:
            return [*checks, *self._on_speech(frame)]
        if self._paused:
            self._paused = False
            return [*checks, Do.RESUME]
        if self._filter.holding and frame.at < self._deadline + LONGEST_HOLD_S:
            return [*checks]
        return self._on_time(frame.at)

    def _tell_of_refusal(self) -> list[TurnCommand]:
        told, self._told_of_refusal = self._told_of_refusal, True
        return [] if told else [Earcon.IGNORED]

    def _on_speech(self, frame: AudioFrame) -> list[TurnCommand]:
        if frame.speech is Speech.SURE and not self._filter.holding:
            began_at = min(frame.speech_began_at, self._masked_from)
            if not self._judges_speech:
                return self._begin_turn(began_at, frame.at)
            self._filter.hold(frame, began_at)
        # Fall silent at the first sound, but give up the turn only to real speech.
        if self._speaking and not self._paused:
            self._paused = True
            return [Do.PAUSE]
        return []

    def _on_time(self, now: float) -> list[TurnCommand]:
        if self.phase is TurnPhase.IDLE and now >= self._deadline:
            return self._sleep(Do.SLEEP)
        if self.phase is TurnPhase.BUSY and self._deadline < inf:
            if self._speaking:
                self._deadline = now + FIRST_WAITING_SOUND_S
            elif now >= self._deadline:
                self._deadline = now + NEXT_WAITING_SOUND_S
                return [Earcon.WAITING]
        return []

    def _listen(self, now: float, *, by_gesture: bool = False) -> list[TurnCommand]:
        self._drop_checks()
        self._by_gesture, self._told_of_refusal = by_gesture, False
        self._awake, self._turns = True, 0
        self._enter(TurnPhase.IDLE, now + FIRST_WORD_S)
        return [Do.WAKE, Earcon.LISTENING]

    def _begin_turn(
        self, began_at: float, now: float, *, push_to_talk: bool = False
    ) -> list[TurnCommand]:
        follow_up = self._turns > 0
        self._drop_checks()
        self._awake = True
        self._turns += 1
        self._began_while_interpreting = self.interpreting
        self._enter(TurnPhase.CAPTURING, now + self._settings.max_turn_s)
        self._held = push_to_talk
        self._early.begin(began_at)
        return [BeginTurn(began_at, follow_up, push_to_talk, self._filter.refused_until)]

    def _sleep(self, how: Do) -> list[TurnCommand]:
        self._awake, self._turns = False, 0
        self._told_of_refusal = False
        self._drop_checks()
        self._spent_utterance = self._utterance
        self._enter(TurnPhase.IDLE, inf)
        return [how, Earcon.SLEEPING]

    def _drop_checks(self) -> None:
        self._wake_check = None
        self._filter.reset()

    def _enter(self, phase: TurnPhase, deadline: float) -> None:
        self.phase, self._deadline, self._spoke_at = phase, deadline, -inf
        self._held = self._paused = self._speaking = False
