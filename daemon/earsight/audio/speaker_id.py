"""Whose voice it is. It holds the conversation's voiceprint in memory, and stores the owner's."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from earsight import clock
from earsight.audio import voiceprint
from earsight.audio.voiceprint import SpeakerMatch, Voiceprint
from earsight.config.settings import Settings, Speakers
from earsight.events import Event, SettingsChanged, StateChanged
from earsight.i18n import msg, sentences
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.types import ToolError
from earsight.worker.models import SPEAKER
from earsight.worker.process import Worker, WorkerError

PATIENCE_S = 0.3
_LEAST_SENTENCE_S = 1.2
_NO_MODEL = msg("The model for telling voices apart is missing, or offline.recognition is off.")
_FETCH = msg("With a network, run: earsight models")


class SpeakerId:
    def __init__(
        self, settings: Settings, store: Store, worker: Worker, problems: Problems
    ) -> None:
        self._settings = settings
        self._store = store
        self._worker = worker
        self._problems = problems
        self._folder: Path | None = None
        self._owner: Voiceprint | None = None
        self._learning: asyncio.Task[Voiceprint | None] | None = None  # the conversation's voice

    @property
    def enrolled(self) -> bool:
        return self._owner is not None

    @property
    def speakers(self) -> Speakers:
        """`listen.speakers`, or what it falls back to with no model or no enrolled voice."""
        listen = self._settings.listen
        if not self._folder or listen.mode == "open":
            return "any"
        return "same" if listen.speakers == "owner" and not self._owner else listen.speakers

    async def load(self) -> None:
        rows = await self._store.execute("SELECT vector, speech_s FROM voiceprint")
        stored = [Voiceprint(np.frombuffer(row[0], "<f4"), row[1]) for row in rows]
        self._owner = stored[0] if stored else None
        self._review()

    def on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged | StateChanged):  # the model may have been fetched
            self._review()

    def begin_conversation(self, pcm: bytes) -> None:
        """Learn the voice that began it, which alone may follow up."""
        self.end_conversation()
        if self.speakers != "any":
            self._learning = asyncio.create_task(self._embed(pcm))

    def end_conversation(self) -> None:
        if self._learning:
            self._learning.cancel()
        self._learning = None

    async def check(self, pcm: bytes) -> SpeakerMatch:
        """Whether it is a voice that may speak now. It takes `PATIENCE_S` at most."""
        learning = self._learning
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                if learning:
                    await asyncio.wait([learning])
                began = learning.result() if learning and not learning.cancelled() else None
                known = [began, self._owner if self.speakers == "owner" else None]
                if any(known) and (heard := await self._embed(pcm)):
                    return heard.match(known)
        return SpeakerMatch.UNKNOWN

    async def is_owner(self, pcm: bytes) -> bool:
        """False where it cannot tell."""
        heard = await self._embed(pcm) if self._owner else None
        if not heard or heard.speech_s < voiceprint.SHORTEST_S:
            return False
        return heard.match([self._owner]) is SpeakerMatch.SAME

    def require_model(self) -> None:
        self._review()
        if not self._folder:
            raise ToolError(sentences(_NO_MODEL, _FETCH))

    async def enrol(self, utterances: Sequence[bytes]) -> None:
        """Store their voice as the owner's, or raise `ToolError` and keep what was there."""
        parts: list[Voiceprint] = []
        for pcm in utterances:
            if not (part := await self._embed(pcm, evict=True)):
                raise ToolError(msg("The model for telling voices apart failed."))
            if part.speech_s < _LEAST_SENTENCE_S:
                raise ToolError(msg("I heard too little of a sentence. Please try again."))
            if parts and part.match([Voiceprint.mean(parts)]) is not SpeakerMatch.SAME:
                raise ToolError(
                    msg("I heard more than one voice. Please try again somewhere quiet.")
                )
            parts.append(part)
        owner = Voiceprint.mean(parts)
        async with self._store.erasing():  # the one that it replaces
            await self._store.execute(
                "REPLACE INTO voiceprint VALUES (1, ?, ?, ?)",
                *(clock.stamp(), owner.vector.astype("<f4").tobytes(), owner.speech_s),
            )
        await self.load()

    async def delete(self) -> None:
        async with self._store.erasing():
            await self.forget(since=0)
            await self._store.scrub()

    async def forget(self, since: float) -> int:
        erased = await self._store.execute(
            "DELETE FROM voiceprint WHERE at >= ? RETURNING 1", since
        )
        await self.load()
        return len(erased)

    async def _embed(self, pcm: bytes, *, evict: bool = False) -> Voiceprint | None:
        if not (folder := self._folder):
            return None
        try:
            heard = await self._worker.run(voiceprint.embed, folder, pcm, evict)
        except WorkerError as error:
            fix = error.fix(folder)
            self._problems.report(SPEAKER.part, msg("Telling voices apart failed."), fix)
            return None
        self._problems.clear(SPEAKER.part)
        return heard

    def _review(self) -> None:
        offline = self._settings.offline
        self._folder = folder = SPEAKER.find(offline) if offline.recognition else None
        # A wake word must be judged sooner than the model could be loaded.
        guards = folder and self.speakers == "owner" and self._settings.listen.mode == "wake"
        self._worker.stand_by((voiceprint.stand_by, folder) if folder and guards else None)
        if self._settings.listen.speakers != "owner" or (folder and self._owner):
            self._problems.clear("owner")
        elif folder:
            message = msg("No voice is enrolled, so anyone can wake the device.")
            self._problems.report("owner", message, "Run: earsight voiceprint enrol")
        else:
            message = sentences(_NO_MODEL, msg("Anyone can wake the device."))
            self._problems.report("owner", message, _FETCH)
