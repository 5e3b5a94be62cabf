"""`fetch_url`. The address is checked as each socket is made, which no redirect evades."""

import asyncio
import socket
from collections.abc import Iterable
from functools import partial
from html.parser import HTMLParser
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Annotated

import aiohttp
from pydantic import Field
from yarl import URL

from earsight.config.tools import FetchSettings
from earsight.events import Bus, Sent
from earsight.i18n import msg
from earsight.toolkit.tool import MAX_OUTPUT, Effect, Plan, Tool, clip, planner
from earsight.tools.catalog import ToolContext
from earsight.types import Action, ToolError

MAX_BYTES = 3_000_000
MAX_REDIRECTS = 5
TIMEOUT_S = 30

_NAT64 = ip_network("64:ff9b::/96")
_IETF_PROTOCOLS = ip_network("192.0.0.0/24")  # which older Pythons take for public

_PIECE = 2**16
_UNSEEN = {"script", "style", "template", "svg", "nav"}
_INLINE = {
    "a",
    "abbr",
    "b",
    "code",
    "em",
    "i",
    "mark",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "u",
}


def tools(context: ToolContext) -> list[Tool]:
    return [planner(Fetcher(context.settings.fetch, context.bus).fetch_url)]


class Fetcher:
    def __init__(self, settings: FetchSettings, bus: Bus) -> None:
        self._bus = bus
        self._settings = settings

    def fetch_url(self, url: Annotated[str, Field(max_length=8000)]) -> Plan:
        """Read a web page."""
        target = _checked(url.strip() if "://" in url else f"https://{url.strip()}")
        permitted = listed(target, self._settings.allow)
        action = Action(msg("fetch a page"), str(target).removeprefix("https://"))
        run = partial(self._fetch, target, stay_listed=permitted)
        return Plan(Effect.OUTSIDE, run, action, permitted=permitted)

    async def _fetch(self, url: URL, stay_listed: bool) -> str:
        try:
            async with asyncio.timeout(TIMEOUT_S):
                for _ in range(MAX_REDIRECTS + 1):
                    found = await self._get(url)
                    if isinstance(found, str):
                        return found
                    url = found
                    # Or an open redirect on a permitted host would carry data anywhere, unapproved.
                    if stay_listed and not listed(url, self._settings.allow):
                        moved = clip(str(url), 500)
                        raise ToolError(
                            msg("It moved to another host. Fetch {moved} instead.", moved=moved)
                        )
        except TimeoutError:
            raise ToolError(
                msg("{host} did not answer in {number} seconds.", host=url.host, number=TIMEOUT_S)
            ) from None
        except (aiohttp.ClientError, UnicodeError) as error:
            raise ToolError(
                msg("{host} cannot be read ({error}).", host=url.host, error=type(error).__name__)
            ) from None
        raise ToolError(msg("It redirects more than {limit} times.", limit=MAX_REDIRECTS))

    async def _get(self, url: URL) -> str | URL:
        """The page's text, or where it redirects to."""
        private = listed(url, self._settings.private_hosts)
        connector = aiohttp.TCPConnector(socket_factory=None if private else _public_socket)
        receipt = on_receipt(self._bus, Sent(url.host or "", "fetch_url", len(url.raw_path_qs)))
        async with aiohttp.ClientSession(connector=connector, trace_configs=[receipt]) as session:
            try:
                response = await session.get(url, allow_redirects=False)
            except aiohttp.ClientConnectorError as error:
                if isinstance(error.os_error, _NotPublic):
                    raise ToolError(msg("{host} is not a public address.", host=url.host)) from None
                raise
            async with response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    return _redirected(url, response.headers["Location"])
                if response.status >= 300:
                    raise ToolError(
                        msg(
                            "{host} answered with status {status}.",
                            host=url.host,
                            status=response.status,
                        )
                    )
                return await _read(response)


def on_receipt(bus: Bus, entry: Sent) -> aiohttp.TraceConfig:
    """Records a request once it has a connection to leave by."""

    async def leaving(*_: object) -> None:
        bus.publish(entry)

    trace = aiohttp.TraceConfig()
    trace.on_request_headers_sent.append(leaving)
    return trace


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(ip_address(address.packed[-4:])))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    special = address.is_multicast or address.is_reserved or address in _IETF_PROTOCOLS
    return address.is_global and not special


def listed(url: URL, hosts: Iterable[str]) -> bool:
    """An entry without a port covers the scheme's usual port only."""
    name = (url.host_subcomponent or "").lower()
    forms = [f"{name}:{url.port}", *[name] * url.is_default_port()]
    return any(
        form.endswith(host[1:]) if host.startswith("*.") else form == host
        for host in hosts
        for form in forms
    )


async def read_at_most(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """The limit is on what comes out of any compression."""
    try:
        return await response.content.readexactly(limit)
    except asyncio.IncompleteReadError as whole:
        return whole.partial


class _NotPublic(OSError):
    pass


def page_text(html: str, enough: int) -> str:
    """It stops reading once it has more than `enough` characters."""
    reader = _TextExtractor()
    html += "<p>"  # unlike close(), this is quick on a page that ends in broken tags
    for start in range(0, len(html), _PIECE):
        if reader.letters <= enough:
            reader.feed(html[start : start + _PIECE])
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\0"))
    return "\n".join(filter(None, lines))


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.letters = 0
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data)
            self.letters += sum(map(len, data.split()))

    def _separate(self, tag: str) -> None:
        if tag not in _INLINE:
            self.pieces.append(" " if tag in ("td", "th") else "\0")


def _public_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = info
    if not is_public(str(address[0])):
        raise _NotPublic("not a public address")
    return socket.socket(family, kind, protocol)


def _redirected(url: URL, location: str) -> URL:
    try:
        target = url.join(URL(location))
    except ValueError:
        raise ToolError(
            msg("{host} redirects to something that is not a web address.", host=url.host)
        ) from None
    return _checked(str(target))


def _checked(text: str) -> URL:
    try:
        url = URL(text).with_fragment(None)
    except ValueError:
        raise ToolError(msg("That is not a web address."), retry=True) from None
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise ToolError(msg("Only http and https addresses can be fetched."))
    if "@" in url.raw_authority:
        raise ToolError(msg("An address with a user name or password cannot be fetched."))
    return url


async def _read(response: aiohttp.ClientResponse) -> str:
    kind = response.content_type
    if not kind.startswith("text/") and not kind.endswith(("json", "xml")):
        raise ToolError(msg("It is {kind}, not text.", kind=kind[:100]))
    body = await read_at_most(response, MAX_BYTES)
    ending = " [cut short]" if len(body) == MAX_BYTES else ""
    try:
        text = body.decode(response.charset or "utf-8", errors="replace").removeprefix("\ufeff")
    except LookupError:
        raise ToolError(msg("The page names a character set that does not exist.")) from None
    if "html" in kind:
        text = await asyncio.to_thread(page_text, text, MAX_OUTPUT)
    return clip(text + ending) or "[empty]"
