"""The routes that take, list, give and delete photos."""

from dataclasses import dataclass

from aiohttp import web
from pydantic import Field

from earsight.api.route import route
from earsight.api.schemas import Listing, Numbered, Page, Response
from earsight.clock import timestamp
from earsight.tasks.spec import Id
from earsight.vision.photos import Photos


class Photo(Response):
    id: int
    at: str
    file: str = Field(description="Its path in the workspace")


@dataclass
class PhotoApi:
    photos: Photos

    @route("POST", "/v1/photos", gives="image/jpeg")
    async def take_photo(self) -> web.Response:
        """Take and keep a photo at full size, with the shutter sound. `Location` is its route."""
        file, jpeg = await self.photos.take()
        headers = {"Location": f"/v1/photos/{file.id}"}
        return web.Response(body=jpeg, content_type="image/jpeg", headers=headers)

    @route("GET", "/v1/photos")
    async def list_photos(self, query: Page) -> Listing[Photo]:
        """The photos, newest first."""
        files = (await self.photos.all())[query.offset : query.reach]
        return query.wrap([Photo(id=f.id, at=timestamp(f.at), file=f.path) for f in files])

    @route("GET", "/v1/photos/{id}", gives="image/jpeg")
    async def photo(self, id: Id) -> web.Response:
        """One photo."""
        return web.Response(body=await self.photos.read(id), content_type="image/jpeg")

    @route("DELETE", "/v1/photos/{id}")
    async def delete_photo(self, id: Id) -> Numbered:
        """Delete a photo for good."""
        await self.photos.delete(id)
        return Numbered(id=id)
