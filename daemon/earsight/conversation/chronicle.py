"""Reports each question that has ended as a `Turn`, and groups them into conversations."""

import uuid
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Literal

from earsight.clock import now
from earsight.conversation.online.outcome import as_played
from earsight.conversation.question import Question
from earsight.conversation.recap import FORGET_AFTER_S, MOST_ENTRIES
from earsight.ports import Answer, Turn

_NEW_CONVERSATION_AFTER_S = 120


class Chronicle:
    def __init__(self, on_turn: Callable[[Turn], None]) -> None:
        self._on_turn = on_turn
        self._conversation = ""
        self._ends_at = -inf
        self.recent: deque[str] = deque(maxlen=MOST_ENTRIES)
        """The questions that the model may know of, by id."""

    def continue_after(self, turn: Turn) -> None:
        self._conversation, self._ends_at = turn.conversation, inf
        self.recent.append(turn.question)

    def answered(self, question: Question, answer: Answer) -> None:
        self._report(question, answer, "answered")

    def failed(self, question: Question, reason: str) -> None:
        self._report(question, Answer(reason, by="device"), "failed")

    def interrupted(self, question: Question, answer: Answer | None, cut_bytes: int) -> None:
        reply = question.reply
        so_far = answer or (Answer(reply.said, bytes(reply.audio)) if reply else Answer(""))
        self._report(question, as_played(so_far, cut_bytes), "interrupted")

    def _report(
        self,
        question: Question,
        answer: Answer,
        outcome: Literal["answered", "interrupted", "failed"],
    ) -> None:
        if question.began_at > self._ends_at + FORGET_AFTER_S:
            self.recent.clear()
        self.recent.append(question.id)
        if question.began_at > self._ends_at:
            self._conversation = uuid.uuid4().hex
        self._ends_at = now() + _NEW_CONVERSATION_AFTER_S
        turn = Turn(
            question.id,
            self._conversation,
            question.asked_at,
            question.words,
            answer.text,
            outcome,
            answer.by,
            bytes(question.audio),
            answer.audio,
            question.view.jpeg if question.view else None,
        )
        self._on_turn(turn)
