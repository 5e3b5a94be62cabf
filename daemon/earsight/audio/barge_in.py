"""Barge-in: keeps the daemon's speech from opening a turn, while letting the wearer's interrupt it.

Speech that is heard during playback only pauses it at first. An echo then dies away, and playback
goes on; the wearer keeps talking, and takes the turn. Before even a pause is allowed, a speaker
that is not worn, or that echoes, must show that it can play a while without being taken for speech.
"""

from earsight.audio.echo import LONGEST_DELAY_S, EchoControl
from earsight.audio.vad import FRAME_S, Speech
from earsight.config.settings import ListenSettings
from earsight.devices.speaker import SpeakerProxy

_ECHO_FREE_S = 0.5
_SEARCH_EVERY_S = 0.5
_LIKE_SPEECH = 0.5


class BargeInGuard:
    def __init__(self, echo: EchoControl, speaker: SpeakerProxy, settings: ListenSettings) -> None:
        self._echo = echo
        self._speaker = speaker
        self._settings = settings
        self._unheard_s = 0.0  # how long playback has run without being taken for speech
        self._suspect = False  # it was taken for speech, though no echo has been found
        self._searched_at = 0.0
        self.wearer_expected = False
        """They have addressed the daemon, which has stopped playback, and have yet to ask."""

    def may_be_audible(self, at: float) -> bool:
        """Playback is running, or its echo would not yet have died away."""
        echo = self._echo
        tail_s = LONGEST_DELAY_S if self._suspect and not echo.found else echo.delay_s
        return at <= echo.playback_ends_at + tail_s

    def may_be_echo(self, at: float) -> bool:
        """Speech at this moment may be playback's echo, since even a proven canceller can slip."""
        ruled_out = self._proven and (self.wearer_expected or not self._echo.found)
        return not ruled_out and at < self._echo.playback_ends_at + self._echo.delay_s

    def suppresses(self, probability: float, at: float, speech: Speech) -> bool:
        """Take a frame from near the daemon's own speech, and say whether to ignore it."""
        if speech is Speech.SURE:
            return False
        echo, like_speech = self._echo, probability >= _LIKE_SPEECH
        due = at > self._searched_at + _SEARCH_EVERY_S
        # An echo that is unlike speech does no harm, and a false find would mangle a question.
        suspicious = like_speech and not (self._proven and self.wearer_expected)
        if due if echo.found else suspicious:
            self._searched_at = at
            echo.search()
        if not self.may_be_audible(at) or speech is Speech.MAYBE:
            return False
        if echo.found and at < echo.playback_began_at + echo.delay_s:
            self._unheard_s = 0.0  # each utterance shifts the echo a little, so prove it again
        elif not self._proven:
            self._unheard_s = 0.0 if like_speech else self._unheard_s + FRAME_S
            self._suspect = like_speech or (self._suspect and not self._proven)
        return not self._may_interrupt()

    @property
    def _proven(self) -> bool:
        return self._unheard_s >= _ECHO_FREE_S

    def _may_interrupt(self) -> bool:
        barge_in = self._settings.barge_in
        presumed_clean = (self._speaker.worn or barge_in == "speech") and not self._echo.found
        return barge_in != "gesture" and (presumed_clean or self._proven)
