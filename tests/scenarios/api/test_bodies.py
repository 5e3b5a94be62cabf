"""What a request's body may take of the memory."""

import asyncio

import pytest

from earsight.api.bodies import SMALL_BODY
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def test_a_body_of_countless_values_is_refused_unparsed(wear):
    async with wear() as wearer:
        body = b'{"text": [%s[]]}' % (b"[]," * 100_000)
        status, answer = await wearer.request("POST", "/v1/ask", data=body)
        assert (status, "commas and brackets" in answer["error"]["message"]) == (413, True)


@pytest.mark.parametrize("stated", [True, False])
async def test_uploads_take_turns_and_a_short_body_never_waits(wear, stated):
    body = b'{"private": false}'.ljust(SMALL_BODY * 3 // 4)
    resume, begun = asyncio.Event(), []

    async def slowly():
        yield body[:-1]
        begun.append(True)
        await resume.wait()
        yield body[-1:]

    async with wear() as wearer:

        def put(**options):
            return asyncio.create_task(wearer.request("PUT", "/v1/privacy", **options))

        first = put(data=slowly(), headers={"Content-Length": str(len(body))} if stated else {})
        await until(lambda: begun)
        await asyncio.sleep(1)
        second = put(data=body)
        assert (await put(json={"private": False}))[0] == 200
        await asyncio.sleep(5)
        assert not second.done()
        resume.set()
        assert [status for status, _ in await asyncio.gather(first, second)] == [200, 200]
