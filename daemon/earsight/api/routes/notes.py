"""The routes that list, read, edit, summarise and delete the transcripts of the mode `notes`."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from earsight.api.route import route
from earsight.api.schemas import Body, Listing, Numbered, Page, Response
from earsight.clock import timestamp
from earsight.storage.notes import Note, Notes
from earsight.storage.transcript import title_of
from earsight.tasks.spec import Id
from earsight.tasks.summaries import LONGEST_TEXT, Summaries
from earsight.types import ToolError


class NoteItem(Response):
    id: int
    at: str
    title: str
    file: str = Field(description="Its path in the workspace")


class WholeNote(NoteItem):
    markdown: str
    version: str = Field(description="It changes with the text")


class NoteEdit(Body):
    markdown: Annotated[str, StringConstraints(strip_whitespace=False, max_length=LONGEST_TEXT)]
    version: str | None = Field(
        default=None, description="The edit is refused if the note has changed since this"
    )


@dataclass
class NoteApi:
    notes: Notes
    summaries: Summaries

    @route("GET", "/v1/notes")
    async def list_notes(self, query: Page) -> Listing[NoteItem]:
        """The notes, newest first."""
        files = (await self.notes.all())[query.offset : query.reach]
        return query.wrap([NoteItem(**_fields(note)) async for note in self.notes.each(files)])

    @route("GET", "/v1/notes/{id}")
    async def note(self, id: Id) -> WholeNote:
        """One note, with as much as has been transcribed."""
        return _whole(await self.notes.get(id))

    @route("PUT", "/v1/notes/{id}")
    async def edit_note(self, id: Id, body: NoteEdit) -> WholeNote:
        """Replace its text."""

        def replace(current: str) -> str:
            if body.version not in (None, _version(current)):
                raise ToolError("The note has changed since you read it.")
            return body.markdown

        return _whole(await self.notes.edit(id, replace))

    @route("POST", "/v1/notes/{id}/summary")
    async def summarize_note(self, id: Id) -> WholeNote:
        """Send its text to Google, and add the summary and action items. The wearer is told."""
        note, _ = await self.summaries.summarize(id)
        return _whole(note)

    @route("DELETE", "/v1/notes/{id}")
    async def delete_note(self, id: Id) -> Numbered:
        """Erase a note for good, with the turns that drew on it."""
        await self.notes.delete(id)
        return Numbered(id=id)


def _fields(note: Note) -> dict[str, Any]:
    file = note.file
    title = title_of(note.markdown)
    return {"id": file.id, "at": timestamp(file.at), "title": title, "file": file.path}


def _whole(note: Note) -> WholeNote:
    return WholeNote(**_fields(note), markdown=note.markdown, version=_version(note.markdown))


def _version(markdown: str) -> str:
    return sha256(markdown.encode()).hexdigest()[:16]
