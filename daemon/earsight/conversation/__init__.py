"""Sound and gestures become questions, and each of those ends in an answer or a reason."""

from earsight.conversation.announcing.queue import Announcements
from earsight.conversation.conversation import Conversation, Surroundings

__all__ = ["Announcements", "Conversation", "Surroundings"]
