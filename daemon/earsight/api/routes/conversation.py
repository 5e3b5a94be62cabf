"""The routes that ask questions and make gestures."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator

from earsight.api.bodies import MEDIA_BODY
from earsight.api.route import route
from earsight.api.schemas import ApiError, Base64, Body, Listing, Page, Response, fitted
from earsight.clock import timestamp
from earsight.conversation.conversation import NO_MICROPHONE, Conversation, Unanswered, Withdrawn
from earsight.conversation.offline_queue import QueuedQuestion
from earsight.conversation.scheduler import Private
from earsight.events import State
from earsight.vision.frames import FrameSelector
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


class AskResponse(Response):
    reply: str
    answered_by: Literal["live", "interactions", "device"]


class Queued(Response):
    id: str
    at: str
    text: str | None = Field(description="Null if it was spoken")
    speak: bool
    has_picture: bool


class Dropped(Response):
    id: str


class GestureRequest(Body):
    kind: Gesture


class NewState(Response):
    state: State


@dataclass
class ConversationApi:
    conversation: Conversation
    frames: FrameSelector
    _waiting: int = 0

    @route("POST", "/v1/ask", largest_body=MEDIA_BODY)
    async def ask(self, body: Ask) -> AskResponse:
        """Wait for the turn, ask one question, and give the answer. 409 while private."""
        if self._waiting >= MOST_WAITING:
            raise ApiError(429, "busy", f"{MOST_WAITING} questions are waiting already.")
        self._waiting += 1
        try:
            image = await fitted(body.image, self.frames)
            body.image = None  # or it would be held, at full size, until the answer
            answer = await self.conversation.ask(
                body.text, audio=body.audio or b"", image=image, look=body.look, aloud=body.speak
            )
        except Private:
            message = "Nothing is asked while privacy is on. End it with: earsight private off"
            raise ApiError(409, "private", message) from None
        except Unanswered as error:
            code = "withdrawn" if isinstance(error, Withdrawn) else "unanswered"
            raise ApiError(503, code, str(error)) from None
        finally:
            self._waiting -= 1
        return AskResponse(reply=answer.text, answered_by=answer.by)

    @route("GET", "/v1/questions")
    async def questions(self, query: Page) -> Listing[Queued]:
        """The questions that wait for the network, oldest first."""
        return query.cut([*map(_queued, self.conversation.queue.waiting)])

    @route("DELETE", "/v1/questions/{id}")
    async def drop_question(self, id: str) -> Dropped:
        """Drop a question that waits, so that it is never sent."""
        queue = self.conversation.queue
        if not any(each.id == id for each in queue.waiting):
            raise ApiError(404, "not_found", "No such question is waiting.")
        await queue.drop([id])
        return Dropped(id=id)

    @route("POST", "/v1/gestures")
    async def gesture(self, body: GestureRequest) -> NewState:
        """Make a gesture, as on the glasses. 409 if it would listen, and no microphone can."""
        if self.conversation.lacks_microphone_for(body.kind):
            raise ApiError(409, "no_microphone", NO_MICROPHONE)
        self.conversation.gesture(body.kind)
        return NewState(state=self.conversation.state)


def _queued(question: QueuedQuestion) -> Queued:
    return Queued.of(vars(question) | {"at": timestamp(question.asked_at), "speak": question.aloud})
