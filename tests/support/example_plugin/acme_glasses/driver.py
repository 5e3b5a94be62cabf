import asyncio
import io
from contextlib import asynccontextmanager

from PIL import Image

from earsight_drivers.types import BadDevice, Frame, Parts


class Acme:
    delay_s = 0.0

    def __init__(self, address):
        if not address:
            raise BadDevice("acme: needs an address. Run: earsight pair")

    @asynccontextmanager
    async def connect(self):
        yield Parts(camera=self)

    async def capture(self):
        Image.new("L", (64, 48), 77).save(jpeg := io.BytesIO(), "JPEG")
        return Frame(jpeg.getvalue(), asyncio.get_running_loop().time())
