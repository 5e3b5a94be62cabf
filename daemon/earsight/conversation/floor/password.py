"""Catches the one utterance with which the wearer may repeat a read-back's words; no I/O."""

from collections import deque

from earsight.ports import Sound, Speech

ANSWER_WITHIN_S = 15
_LONGEST_S = 6
_PRE_ROLL_SOUNDS = 20


class Utterance:
    def __init__(self) -> None:
        self._lead_in: deque[bytes] = deque(maxlen=_PRE_ROLL_SOUNDS)
        self._audio = bytearray()
        self._tainted: float | None = None  # speech that began while our own voice could be heard

    def hear(self, sound: Sound) -> bytes | None:
        """Give the utterance once it is whole."""
        if self._audio:
            self._audio += sound.pcm
            over = sound.speech is Speech.NONE or sound.at > sound.speech_began_at + _LONGEST_S
            return bytes(self._audio) if over else None
        if sound.own_voice:
            self._lead_in.clear()
            if sound.speech is not Speech.NONE:
                self._tainted = sound.speech_began_at
            return None
        self._lead_in.append(sound.pcm)
        if sound.speech is Speech.SURE and sound.speech_began_at != self._tainted:
            self._audio += b"".join(self._lead_in)
        return None
