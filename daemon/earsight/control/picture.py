"""The last picture that went to the model. It is held in memory only."""

from aiohttp import web

from earsight.control.errors import ApiError
from earsight.control.route import route
from earsight.events import Event, Forgotten, PictureSent, State, StateChanged


class PictureApi:
    def __init__(self) -> None:
        self._jpeg: bytes | None = None

    def notice(self, event: Event) -> None:
        match event:
            case PictureSent():
                self._jpeg = event.jpeg
            case Forgotten() | StateChanged(state=State.PRIVATE):
                self._jpeg = None

    @route("GET", "/v1/picture", gives="image/jpeg")
    async def picture(self) -> web.Response:
        """The last picture that was sent to the model. Privacy and forgetting drop it."""
        if self._jpeg is None:
            raise ApiError(404, "not_found", "No picture is held.")
        return web.Response(body=self._jpeg, content_type="image/jpeg")
