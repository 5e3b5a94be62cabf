"""The routes that ask questions, show those that wait, and make gestures."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator

from earsight.control.bodies import MEDIA_BODY
from earsight.control.errors import ApiError
from earsight.control.models import Base64, Body, Listing, Page, Reply, fitted
from earsight.control.route import route
from earsight.events import State
from earsight.ports import Private, Sight, Talk, Unanswered, WaitingQuestion
from earsight.toolkit.clock import timestamp
from earsight_drivers.types import MIC_BYTES_PER_S, SAMPLE_BYTES, Gesture

LONGEST_TEXT = 20_000
LONGEST_AUDIO_S = 300
MOST_WAITING = 16


class Ask(Body):
    text: str | None = Field(default=None, min_length=1, max_length=LONGEST_TEXT)
    audio: Base64 | None = Field(default=None, description="s16le mono 16 kHz, in place of text")
    image: Base64 | None = None
    look: StrictBool = Field(default=False, description="Send the camera's view, if no image")
    speak: StrictBool = False

    @model_validator(mode="after")
    def _has_one_question(self) -> Self:
        if bool(self.text) == bool(self.audio):
            raise ValueError("give either text or audio")
        if self.audio and len(self.audio) > LONGEST_AUDIO_S * MIC_BYTES_PER_S:
            raise ValueError(f"audio is over the limit of {LONGEST_AUDIO_S} s")
        if self.audio and len(self.audio) % SAMPLE_BYTES:
            raise ValueError("audio is not whole 16-bit samples")
        return self


class Answered(Reply):
    reply: str
    answered_by: Literal["live", "interactions", "device"]


class Queued(Reply):
    id: str
    at: str
    text: str | None = Field(description="Null if it was spoken")
    speak: bool
    has_picture: bool


class Dropped(Reply):
    id: str


class Gestured(Body):
    kind: Gesture


class NewState(Reply):
    state: State


@dataclass
class TalkApi:
    talk: Talk
    sight: Sight
    _waiting: int = 0

    @route("POST", "/v1/ask", largest_body=MEDIA_BODY)
    async def ask(self, body: Ask) -> Answered:
        """Wait for the floor, ask one question, and give the answer. 409 while private."""
        if self._waiting >= MOST_WAITING:
            raise ApiError(429, "busy", f"{MOST_WAITING} questions are waiting already.")
        self._waiting += 1
        try:
            image = await fitted(body.image, self.sight)
            body.image = None  # or it would be held, at full size, until the answer
            answer = await self.talk.ask(
                body.text, audio=body.audio or b"", image=image, look=body.look, aloud=body.speak
            )
        except Private:
            message = "Nothing is asked while privacy is on. End it with: earsight private off"
            raise ApiError(409, "private", message) from None
        except Unanswered as error:
            raise ApiError(503, "unanswered", str(error)) from None
        finally:
            self._waiting -= 1
        return Answered(reply=answer.text, answered_by=answer.by)

    @route("GET", "/v1/questions")
    async def questions(self, query: Page) -> Listing[Queued]:
        """The questions that wait for the network, oldest first."""
        return query.cut([*map(_queued, self.talk.waiting_questions)])

    @route("DELETE", "/v1/questions/{id}")
    async def drop_question(self, id: str) -> Dropped:
        """Drop a question that waits, so that it is never sent."""
        if not await self.talk.drop_waiting(id):
            raise ApiError(404, "not_found", "No such question is waiting.")
        return Dropped(id=id)

    @route("POST", "/v1/gestures")
    async def gesture(self, body: Gestured) -> NewState:
        """Make a gesture, as on the glasses."""
        self.talk.gesture(body.kind)
        return NewState(state=self.talk.state)


def _queued(question: WaitingQuestion) -> Queued:
    return Queued.of(vars(question) | {"at": timestamp(question.asked_at), "speak": question.aloud})
