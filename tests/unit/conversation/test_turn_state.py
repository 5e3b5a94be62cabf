"""Whatever happens, in whatever order, the turn state keeps its rules."""

from itertools import cycle

from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.audio.vad import AudioFrame, Speech
from earsight.audio.voiceprint import SpeakerMatch
from earsight.config.settings import ListenSettings
from earsight.conversation.speaker_filter import CheckSpeaker
from earsight.conversation.turn_state import FIRST_WORD_S, BeginTurn, Do, TurnPhase, TurnState
from earsight.events import Earcon
from earsight_drivers.types import Gesture

FRAME_S = 0.25
listening = st.builds(
    ListenSettings,
    mode=st.sampled_from(["wake", "open", "push"]),
    barge_in=st.sampled_from(["auto", "gesture"]),
    max_follow_ups=st.integers(0, 2),
    max_turn_s=st.just(2),
)
speakers = st.sampled_from(["any", "same", "owner"])
matches = st.lists(st.sampled_from(SpeakerMatch), min_size=1, max_size=5)
moves = st.lists(
    st.sampled_from(
        [*Gesture, "wake word", "cough", "speech", "ramble", "silence", "finish", "aside", "ask"]
    ),
    max_size=40,
)


class Room:
    """Plays the parts around the turn state, and checks each command against what they know."""

    def __init__(self, listen, speakers, matches):
        self.listen, self.turn = listen, TurnState(listen)
        self.turn.speakers = "any" if listen.mode == "open" else speakers
        self.matches, self.checks = cycle(matches), []
        self.now = 0.0
        self.turn_began = None
        self.paused = self.read_back = self.ended_early = False
        self.allowance = 0  # turns that speech may still open

    def move(self, move):
        turn = self.turn
        if isinstance(move, Gesture):
            self.addressed(move is Gesture.HOLD or (move is Gesture.TAP and turn.state == "asleep"))
            self.handle(turn.on_gesture(move, self.now))
        elif move == "wake word":
            self.addressed(turn.wants_wake_word)
            self.frame(wake_word=turn.wants_wake_word)
        elif move == "finish" and turn.phase is TurnPhase.READING_BACK:
            self.read_back = True
            turn.take(TurnPhase.CONFIRMING)
        elif move == "finish" and turn.phase in (TurnPhase.BUSY, TurnPhase.CONFIRMING):
            self.handle(turn.finish(self.now))
        elif move in ("aside", "ask") and turn.free:
            self.read_back = False
            turn.take(TurnPhase.BUSY if move == "aside" else TurnPhase.READING_BACK)
        else:
            sure = {"speech": 2, "ramble": 12}.get(move, 0)
            began_at = self.now
            for speech in [Speech.MAYBE] * (move != "silence") + [Speech.SURE] * sure:
                self.frame(speech=speech if turn.wants_speech else Speech.NONE, began_at=began_at)
                if speech is Speech.SURE and turn.wants_speech:
                    self.frame(speech=speech, began_at=began_at, pausing=True)
            self.frame()

    def addressed(self, really):
        if really:
            self.allowance = 2 + self.listen.max_follow_ups  # the turn under way may count too

    def frame(self, wake_word=False, speech=Speech.NONE, began_at=0, pausing=False):
        self.now += FRAME_S
        while self.checks:
            match = next(self.matches)
            commands = self.turn.on_speaker(self.checks.pop(0), match, self.now)
            if match is SpeakerMatch.OTHER:
                assert set(commands) <= {Earcon.IGNORED}, "another voice was obeyed"
            self.handle(commands, judged=True)
        sound = AudioFrame(b"", self.now, wake_word, speech, began_at, pausing=pausing)
        self.handle(self.turn.on_audio(sound, speaking=self.turn.phase is TurnPhase.BUSY))
        if self.turn_began is not None:
            assert self.now - self.turn_began <= self.listen.max_turn_s
            assert pausing or not self.ended_early, "the wearer went on, and was not heard"
        assert not (self.paused and speech is Speech.NONE and not self.turn.judging), (
            "playback was left paused"
        )

    def handle(self, commands, judged=False):
        for command in commands:
            if isinstance(command, CheckSpeaker):
                self.checks.append(command)
            elif isinstance(command, BeginTurn):
                assert judged or not command.follow_up or self.turn.speakers == "any"
                self.allowance -= 1
                assert self.allowance >= 0 or self.listen.mode == "open", "nobody addressed it"
                self.turn_began, self.paused, self.ended_early = self.now, False, False
            elif command in (Do.END_EARLY, Do.GO_ON):
                assert self.turn_began is not None
                assert not (self.ended_early and command is Do.END_EARLY)
                self.ended_early = command is Do.END_EARLY
            elif command is Do.END_TURN:
                assert self.turn_began is not None
                self.turn_began = None
            elif command is Do.STOP:
                self.turn_began, self.paused = None, False
            elif command in (Do.PAUSE, Do.RESUME):
                self.paused = command is Do.PAUSE
            elif command in (Do.SLEEP, Do.SLEEP_CONNECTED):
                self.allowance = 0
            elif command is Do.APPROVE:
                assert self.read_back
        assert (self.turn_began is not None) == (self.turn.phase is TurnPhase.CAPTURING)


@settings(max_examples=400)
@given(listening, moves, speakers, matches)
def test_it_keeps_its_rules_and_ends_asleep(listen, moves, speakers, matches):
    room = Room(listen, speakers, matches)
    for move in moves:
        room.move(move)
    for _ in range(round((listen.max_turn_s + FIRST_WORD_S) / FRAME_S)):
        room.move("silence")
        room.move("finish")
    assert room.turn.state == "asleep"
    assert room.turn.free
