"""Who gets in, from where, and with how much."""

import asyncio
import gzip
import hashlib
import socket
import ssl
from contextlib import ExitStack
from functools import partial

import aiohttp
import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from yarl import URL

from earsight.api.auth import Authenticator, FailedLogins
from earsight.api.routes.events import stream_events
from earsight.api.schemas import as_json
from earsight.api.tokens import TokenStore
from earsight.config.settings import ControlSettings
from earsight.events import Bus, TextShown
from tests.support.api import LOOPBACK_HTTPS, link, paired
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def status_with(wearer, headers, path="/v1/status"):
    return (await wearer.request("GET", path, headers=headers))[0]


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex((url.host, url.port)) == 0


async def test_other_sites_are_refused_even_with_the_token(wear):
    async with wear('control.names=["Proxy.example"]') as wearer:
        port = URL(wearer.url).port
        for headers, expected in [
            ({"Host": f"localhost:{port}"}, 200),
            ({"Host": f"[::1]:{port}"}, 200),
            ({"Origin": wearer.url}, 200),
            ({"Host": "proxy.example"}, 200),
            ({"Origin": "https://proxy.example"}, 200),
            ({"Host": f"rebound.example:{port}"}, 403),
            ({"Host": "localhost.rebound.example"}, 403),
            ({"Host": "["}, 403),
            ({"Origin": "https://other.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            for path in "/v1/status", "/healthz":
                assert await status_with(wearer, headers, path) == expected, headers


async def test_guessing_is_slowed_but_cannot_lock_the_owner_out(wear):
    async with wear() as wearer:
        guesses = [{"Authorization": f"Bearer guess{n}"} for n in range(22)]
        assert [await status_with(wearer, each) for each in guesses] == [401] * 20 + [429] * 2
        assert (await wearer.request("POST", "/pair", json={"code": "guess"}))[0] == 429
        assert await status_with(wearer, {}) == 200
        await asyncio.sleep(61)
        assert await status_with(wearer, guesses[-1]) == 401


async def test_guessing_from_the_network_locks_out_that_address_alone_for_a_minute():
    @web.middleware
    async def as_if_from(request, handler):
        return await handler(request.clone(remote=request.query["from"]))

    async def welcome(_):
        return web.Response()

    async def status_of(token, address):
        headers = {"Authorization": f"Bearer {token}"}
        return (await http.get("/v1/any", headers=headers, params={"from": address})).status

    guard = Authenticator(ControlSettings(), TokenStore(None, "right"), FailedLogins())
    app = web.Application(middlewares=[as_if_from, as_json, guard.admit])
    app.router.add_get("/v1/any", welcome)
    async with TestClient(TestServer(app)) as http:
        assert {await status_of("revoked", "192.0.2.1") for _ in range(30)} == {401}
        assert await status_of("right", "192.0.2.1") == 200
        assert {await status_of(f"guess{n}", "192.0.2.1") for n in range(19)} == {401}
        assert await status_of("right", "192.0.2.1") == 429
        assert await status_of("right", "192.0.2.2") == 200
        await asyncio.sleep(61)
        assert await status_of("right", "192.0.2.1") == 200


async def test_bodies_have_limits(wear):
    async def endless():
        for _ in range(3):
            yield b" " * 2**20

    squeezed = {"data": gzip.compress(b" " * 2**22), "headers": {"Content-Encoding": "gzip"}}
    async with wear() as wearer:
        for options in {"data": endless()}, squeezed:
            status, body = await wearer.request("POST", "/v1/gestures", **options)
            assert (status, body["error"]["code"]) == (413, "too_large")


async def test_connections_have_a_limit_and_silent_ones_are_dropped(wear):
    async with wear() as wearer:
        url = URL(wearer.url)
        with ExitStack() as silent:
            for _ in range(256):
                silent.enter_context(socket.create_connection((url.host, url.port)))
                await asyncio.sleep(0.001)
            assert await status_with(wearer, {}) == 429
            await asyncio.sleep(61)
            assert await status_with(wearer, {}) == 200


async def test_a_reader_that_stalls_is_cut_off_and_holds_up_no_other():
    bus, app = Bus(), web.Application()
    app.router.add_get("/", partial(stream_events, bus=bus, first=[]))
    async with TestClient(TestServer(app)) as http:
        stalled, keen = await http.get("/"), await http.get("/")
        for _ in range(1200):
            bus.publish(TextShown("x" * 30_000))
            assert b"xxx" in await keen.content.readuntil(b"\n\n")
        with pytest.raises(aiohttp.ClientError):
            await stalled.read()


async def test_a_link_works_once(wear):
    async with wear() as wearer:
        code = {"code": (await link(wearer)).partition("=")[2]}
        both = await asyncio.gather(*(wearer.request("POST", "/pair", json=code) for _ in "ab"))
    assert sorted(status for status, _ in both) == [200, 401]


async def test_a_link_outlives_a_restart_and_still_works_once(wear):
    async with wear() as wearer:
        code = {"code": (await link(wearer)).partition("=")[2]}
    for status in 200, 401:
        async with wear() as wearer:
            assert (await wearer.request("POST", "/pair", json=code))[0] == status


async def test_pairing_again_replaces_the_entry_and_a_restart_keeps_when_it_was_seen(wear):
    async with wear() as wearer:
        old = await paired(wearer)
        again = {"code": (await link(wearer)).partition("=")[2], "name": "Again"}
        again["replaces"] = old["Authorization"].split()[1]
        _, key = await wearer.request("POST", "/pair", json=again)
        assert await status_with(wearer, old) == 401
        await asyncio.sleep(30)
        assert await status_with(wearer, {"Authorization": f"Bearer {key['token']}"}) == 200
    async with wear() as wearer:
        (listed,) = (await wearer.get("/v1/phones"))["items"]
    assert (listed["id"], listed["name"]) == (1, "Again")
    assert listed["seen_at"] > listed["paired_at"]


async def test_a_phone_stays_paired_until_it_is_revoked(wear, home):
    async with wear() as wearer:
        phone = await paired(wearer)
    async with wear() as wearer:
        assert await status_with(wearer, phone) == 200
        assert await status_with(wearer, phone, "/v1/phones") == 403
        inviting = wearer.request("POST", "/v1/pairings", json={"remote": False}, headers=phone)
        assert (await inviting)[0] == 403
        (listed,) = (await wearer.get("/v1/phones"))["items"]
        async with wearer.http.get("/v1/events", headers=phone) as stream:
            assert (await wearer.get("/v1/phones"))["items"][0]["connected"]
            status, revoked = await wearer.request("DELETE", f"/v1/phones/{listed['id']}")
            assert (status, revoked["id"], listed["connected"]) == (200, listed["id"], False)
            assert (await stream.read()).endswith(b'data: {"type": "revoked"}\n\n')
        assert await status_with(wearer, phone) == 401
    async with wear() as wearer:
        assert await status_with(wearer, phone) == 401
    token = phone["Authorization"].split()[1].encode()
    assert not any(token in file.read_bytes() for file in home.iterdir() if file.is_file())


async def test_https_is_on_only_while_a_phone_needs_it(wear, home, monkeypatch):
    monkeypatch.setattr("earsight.api.tokens.LAPSED_KEPT_S", 650)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        url = URL.build(scheme="https", host="127.0.0.1", port=spare.getsockname()[1])
    settings = LOOPBACK_HTTPS[0], f"control.phone_port={url.port}", "listen.mode=push"
    async with wear(*settings) as wearer:
        await paired(wearer)
        assert not is_listening(url)
        _, invitation = await wearer.request("POST", "/v1/pairings", json={"remote": True})
        assert invitation["links"][0].startswith(f"{url}/#pair=")
        await asyncio.sleep(602)
        lapsed = {"code": invitation["links"][0].partition("=")[2]}
        assert (await wearer.request("POST", "/pair", json=lapsed))[0] == 401
        assert is_listening(url)  # so that the page can say that the link is too old
        await asyncio.sleep(50)
        assert not is_listening(url)
        phone = await paired(wearer, remote=True)
    assert (home / "https.pem").stat().st_mode & 0o777 == 0o600
    pinned = aiohttp.Fingerprint(bytes.fromhex(invitation["fingerprint"].replace(":", "")))
    async with wear(*settings) as wearer, aiohttp.ClientSession(headers=phone) as http:
        await until(lambda: is_listening(url))
        async with http.get(url / "v1/status", ssl=pinned) as response:
            assert response.status == 200
        await wearer.request("DELETE", "/v1/phones/2")
        await until(lambda: not is_listening(url))


async def test_the_users_own_certificate_is_served(wear, tmp_path):
    issued, file = trustme.CA().issue_cert("127.0.0.1"), tmp_path / "own.pem"
    async with wear(*LOOPBACK_HTTPS, f"control.certificate={file}") as wearer:
        file.write_text("not a certificate")
        status, body = await wearer.request("POST", "/v1/pairings", json={"remote": True})
        assert (status, "own.pem" in body["error"]["message"]) == (409, True)
        issued.private_key_and_cert_chain_pem.write_to_path(file)
        der = ssl.PEM_cert_to_DER_cert(issued.cert_chain_pems[0].bytes().decode())
        url = URL(await link(wearer, remote=True))
        pinned = aiohttp.Fingerprint(hashlib.sha256(der).digest())
        async with aiohttp.request("GET", url, ssl=pinned) as page:
            assert "default-src 'self'" in page.headers["Content-Security-Policy"]
