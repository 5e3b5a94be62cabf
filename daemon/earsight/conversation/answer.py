"""What a finished reply comes to, for the wearer and for the recap; no I/O."""

from collections.abc import Sequence

from earsight.conversation.question import Question
from earsight.conversation.recap import Entry, quoted
from earsight.conversation.reply import Reply
from earsight.ports import Answer


def answer_in(reply: Reply, effects: Sequence[str]) -> Answer | None:
    """None if the model said nothing, and did nothing that speaks for itself."""
    results = [answered.result for answered in reply.answered]
    goodbye = any(result.ends_conversation for result in results)
    announced_later = any(result.pending for result in results)
    if reply.said or reply.audio or reply.muted or goodbye or announced_later:
        return Answer(reply.said.strip(), bytes(reply.audio), goodbye=goodbye)
    if effects and results and all("output" in result.response for result in results):
        return Answer("Done.")
    return None


def entry_for(question: Question, reply: Reply, suffix: str = "") -> Entry:
    calls = [
        [answered.called.call.name, answered.called.call.arguments, answered.result.response]
        for answered in reply.answered
    ]
    return {
        "wearer": "" if question.unasked else question.text or reply.heard,
        "tools": quoted(calls) if calls else "",
        "you": reply.said and reply.said + suffix,
    }
