"""The routes that enrol the owner's voice, and delete it."""

from dataclasses import dataclass

from pydantic import Field

from earsight.api.route import route
from earsight.api.schemas import Response
from earsight.audio.speaker_id import SpeakerId
from earsight.config.settings import Speakers
from earsight.conversation.conversation import Conversation


class Enrolment(Response):
    enrolled: bool
    speakers: Speakers = Field(description="Who is heard now: `listen.speakers`, if it can be kept")


@dataclass
class VoiceprintApi:
    voices: SpeakerId
    conversation: Conversation

    @route("GET", "/v1/voiceprint")
    async def enrolment(self) -> Enrolment:
        """Whether a voice is enrolled. No route gives the voiceprint itself."""
        return Enrolment.of(self.voices)

    @route("POST", "/v1/voiceprint", owner_only=True)
    async def enrol(self) -> Enrolment:
        """Have the wearer repeat three sentences, and keep their voiceprint in place of any."""
        await self.conversation.enrol()
        return await self.enrolment()

    @route("DELETE", "/v1/voiceprint", owner_only=True)
    async def delete(self) -> Enrolment:
        """Erase the voiceprint for good."""
        await self.voices.delete()
        return await self.enrolment()
