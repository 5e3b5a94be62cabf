"""What a finished reply comes to, for the wearer and for the recap; no I/O."""

from collections.abc import Sequence
from dataclasses import replace

from earsight.conversation.online.reply import Reply
from earsight.conversation.question import Question
from earsight.conversation.recap import Entry, quoted
from earsight.ports import Answer
from earsight_drivers.types import SPEAKER_BYTES_PER_S

_SHORTEST_SOUND = SPEAKER_BYTES_PER_S // 200  # a reply's first chunk can be a single sample


def answer_in(reply: Reply, effects: Sequence[str]) -> Answer | None:
    """None if the model said nothing, and did nothing that speaks for itself."""
    results = [answered.result for answered in reply.answered]
    goodbye = any(result.ends_conversation for result in results)
    announced_later = any(result.pending for result in results)
    audible = len(reply.audio.strip(b"\0")) >= _SHORTEST_SOUND
    answer = Answer(reply.said.strip(), bytes(reply.audio) if audible else b"", goodbye=goodbye)
    if reply.muted or goodbye or announced_later:
        return answer
    acted = bool(effects and results) and not reply.call_failed
    if not (answer.text or answer.audio):
        return Answer("Done.") if acted else None
    # What was said before a result came cannot have told of a finding or a failure.
    return None if reply.answer_due and not acted else answer


def as_played(answer: Answer, cut_bytes: int) -> Answer:
    """The transcript keeps step with the audio, so the same share of each was heard."""
    played = max(0, len(answer.audio) - cut_bytes)
    if not answer.audio or played == len(answer.audio):
        return answer
    words = answer.text.split()
    text = " ".join(words[: len(words) * played // len(answer.audio)])
    return replace(answer, text=text, audio=answer.audio[:played])


def entry_for(question: Question, reply: Reply, cut_bytes: int | None = None) -> Entry:
    """`cut_bytes` is given if the reply was interrupted."""
    said = reply.said
    if cut_bytes is not None and said:
        said = as_played(Answer(said, bytes(reply.audio)), cut_bytes).text + " (interrupted)"
    calls = [
        [answered.called.call.name, answered.called.call.arguments, answered.result.response]
        for answered in reply.answered
    ]
    return {
        "wearer": question.words,
        "tools": quoted(calls) if calls else "",
        "you": said,
    }
