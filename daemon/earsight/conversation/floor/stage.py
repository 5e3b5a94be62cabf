"""Runs the floor, and the one job that has it: an answer, an announcement or a read-back."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any, TypeVar

from earsight.actions import Verdict
from earsight.clock import now
from earsight.config.settings import ListenSettings
from earsight.conversation.floor.rules import BeginTurn, Command, Do, Floor, Phase
from earsight.events import Bus, Earcon, State, StateChanged
from earsight.live import Fault
from earsight.ports import Hearing, Private, Voice

log = logging.getLogger(__name__)

T = TypeVar("T")


class LostFloor(Exception):
    """The wearer cut in, by speech or by a gesture."""


class Stage:
    def __init__(
        self,
        settings: ListenSettings,
        hearing: Hearing,
        voice: Voice,
        bus: Bus,
        on_command: Callable[[Do | BeginTurn], None],
    ) -> None:
        self.floor = Floor(settings)
        self.goodbye = False
        """Set by a job, to end the conversation once it is done."""
        self.pressed = asyncio.Event()
        """A pressing job wants the floor, so one that only waits should give it up."""
        self.decision: asyncio.Future[Verdict] | None = None
        """Where the answer to a read-back goes."""
        self._hearing = hearing
        self._voice = voice
        self._bus = bus
        self._on_command = on_command
        self._job: asyncio.Task[Any] | None = None
        self._free = asyncio.Event()
        self._holds = 0
        self._public = asyncio.Event()
        self._state = State.ASLEEP
        self.obey(())

    def obey(self, commands: Iterable[Command]) -> None:
        """Carry out what the floor has just decided, and follow its new state."""
        for command in commands:
            if isinstance(command, Earcon):
                self._voice.chime(command)
            elif command is Do.PAUSE:
                self._voice.pause()
            elif command is Do.RESUME:
                self._voice.resume()
            elif command in (Do.APPROVE, Do.REFUSE):
                self.decide(Verdict(command is Do.APPROVE, "gesture"))
            else:
                if command is Do.STOP or isinstance(command, BeginTurn):
                    self.stop()
                self._on_command(command)
        floor = self.floor
        self._hearing.attend(
            wake_word=floor.wants_wake_word, speech=floor.wants_speech, expected=floor.expectant
        )
        if floor.free or floor.private:
            self._free.set()
        self._public.clear() if floor.private else self._public.set()
        if floor.state is not self._state:
            self._state = floor.state
            self._bus.publish(StateChanged(self._state))

    def decide(self, verdict: Verdict) -> None:
        if self.decision and not self.decision.done():
            self.decision.set_result(verdict)

    async def until_public(self) -> None:
        await self._public.wait()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Begin the job that the floor has just been given to."""
        self.goodbye = False
        self._job = job = asyncio.create_task(work)
        job.add_done_callback(self._on_done)
        return job

    def stop(self) -> None:
        if job := self._job:
            self._job = None
            job.cancel()
        if job or self._voice.speaking:  # words that were left paused would hold up all others
            self._voice.stop()

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Meanwhile no job that waits for the floor gets it, except one that privacy lets by."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self._free.set()

    async def abandon(self) -> None:
        """End the job that has the floor, and wait until it has cleaned up."""
        job = self._job
        self.obey(self.floor.abandon())
        if job:
            await asyncio.wait([job])

    async def when_free(
        self,
        work: Callable[[], Coroutine[Any, Any, T]],
        phase: Phase = Phase.BUSY,
        *,
        awaited: bool = False,
        pressing: bool = False,
        even_in_private: bool = False,
    ) -> T:
        """Do a job at the next quiet moment. If the wearer `awaited` it, a wait makes a sound."""
        while True:
            if self.floor.private and not even_in_private:
                raise Private
            if self.floor.free and (even_in_private or not self._holds):
                break
            if pressing:
                self.pressed.set()
            self._free.clear()
            await self._free.wait()
        self.pressed.clear()
        self.floor.take(phase, wait_from=now() if awaited else inf)
        job = self.start(work())
        self.obey(())
        try:
            await asyncio.wait([job])
        finally:
            if job.cancel() and job is self._job:
                self._voice.stop()
        if job.cancelled():
            raise LostFloor
        return job.result()

    def _on_done(self, job: asyncio.Task[Any]) -> None:
        if job is self._job:
            self._job = None
            if not job.cancelled() and not isinstance(error := job.exception(), Fault | None):
                log.error("what had the floor failed unexpectedly", exc_info=error)
                self._voice.stop()
                self._voice.chime(Earcon.ERROR)
            self.obey(self.floor.finish(now(), goodbye=self.goodbye))
