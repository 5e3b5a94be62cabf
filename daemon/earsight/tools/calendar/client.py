"""Fetches a calendar as an ICS file or by CalDAV (RFC 4791), and adds an event to one."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from xml.etree import ElementTree

import httpx2

from earsight.config.proxy import BadProxy, proxy_for
from earsight.config.tools import CalendarSettings
from earsight.i18n import msg
from earsight.tools.remote import InDoubt, RemoteError, from_connection, from_status

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 5
TIMEOUT_S = 120

_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
_XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
_PROPERTIES = f"""<d:propfind {_XMLNS}><d:prop><d:resourcetype/><d:displayname/>
<d:current-user-principal/><c:calendar-home-set/><c:supported-calendar-component-set/>
</d:prop></d:propfind>"""
_QUERY = f"""<c:calendar-query {_XMLNS}><d:prop><c:calendar-data/></d:prop><c:filter>
<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">
<c:time-range start="{{:%Y%m%d}}T000000Z" end="{{:%Y%m%d}}T000000Z"/>
</c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"""

# They log whole addresses, and that of an ICS file is its key.
for _name in "httpx2", "httpcore2":
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Collection:
    """One calendar of an account."""

    name: str
    url: httpx2.URL


class CalendarClient:
    """Every method raises `RemoteError`. `note_sent` is given each request's host and size."""

    def __init__(
        self, setting: str, settings: CalendarSettings, note_sent: Callable[[str, int], None]
    ) -> None:
        address = settings.caldav or settings.ics
        assert address
        self._address = address.get_secret_value().strip()
        self._setting = setting
        self._settings = settings
        self._note_sent = note_sent

    async def documents(self, first: date, last: date) -> list[str]:
        """The iCalendar texts that hold the events between those days."""
        async with self._session() as http:
            if self._settings.ics:
                body, _ = await self._request(http, "GET", httpx2.URL(self._address))
                body = re.sub(rb"\r?\n[ \t]", b"", body)  # a fold may fall inside a character
                text = body.decode("utf-8-sig", "replace").strip()
                if not (text.startswith("BEGIN:VCALENDAR") and text.endswith("END:VCALENDAR")):
                    raise self._not_a_calendar()
                return [text]
            found: list[str] = []
            for each in await self._collections(http):
                tree, _ = await self._dav(http, "REPORT", each.url, _QUERY.format(first, last), 1)
                found += (data.text or "" for data in tree.iterfind(".//c:calendar-data", _NAMES))
            return found

    async def destination(self) -> Collection:
        """Where a new event goes. It is never guessed, since a calendar may be shared."""
        async with self._session() as http:
            found = await self._collections(http)
        wanted = self._settings.add_to
        chosen = [each for each in found if not wanted or each.name.casefold() == wanted.casefold()]
        if len(chosen) != 1:
            fix = f"Set {self._setting}.add_to to one of: {', '.join(e.name for e in found)}."
            raise RemoteError(msg("does not know which of the account's calendars to add to"), fix)
        return chosen[0]

    async def put(self, collection: Collection, name: str, document: bytes) -> None:
        headers = {"Content-Type": "text/calendar; charset=utf-8", "If-None-Match": "*"}
        url = httpx2.URL(f"{str(collection.url).rstrip('/')}/{name}.ics")
        async with self._session() as http:
            await self._request(http, "PUT", url, document, headers)

    async def _collections(self, http: httpx2.AsyncClient) -> list[Collection]:
        """From a calendar's own address, or from the server's, by way of the user's home."""
        url = httpx2.URL(self._address)
        try:
            tree, url = await self._dav(http, "PROPFIND", url, _PROPERTIES, 0)
        except RemoteError as fault:
            if url.path != "/" or fault.unreachable:
                raise
            well_known = url.join("/.well-known/caldav")
            try:
                tree, url = await self._dav(http, "PROPFIND", well_known, _PROPERTIES, 0)
            except RemoteError:
                raise fault from None
        if not (found := self._calendars_in(tree, url)):
            for link, depth in ("d:current-user-principal", 0), ("c:calendar-home-set", 1):
                if not (href := tree.findtext(f".//{link}/d:href", namespaces=_NAMES)):
                    raise self._not_a_calendar()
                url = self._follow(url, href)
                tree, url = await self._dav(http, "PROPFIND", url, _PROPERTIES, depth)
            found = self._calendars_in(tree, url)
        if not found:
            raise RemoteError(msg("is an account with no calendar"), "Create one on the server.")
        return found

    def _calendars_in(self, tree: ElementTree.Element, base: httpx2.URL) -> list[Collection]:
        found = []
        for each in tree.iterfind("d:response", _NAMES):
            holds = {comp.get("name") for comp in each.iterfind(".//c:comp", _NAMES)}
            is_calendar = each.find(".//d:resourcetype/c:calendar", _NAMES) is not None
            if is_calendar and (not holds or "VEVENT" in holds):
                url = self._follow(base, each.findtext("d:href", "", _NAMES))
                name = each.findtext(".//d:displayname", "", _NAMES)
                found.append(Collection(name or url.path.rstrip("/").rpartition("/")[2], url))
        return found

    async def _dav(
        self, http: httpx2.AsyncClient, method: str, url: httpx2.URL, query: str, depth: int
    ) -> tuple[ElementTree.Element, httpx2.URL]:
        headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": str(depth)}
        body, url = await self._request(http, method, url, query.encode(), headers)
        try:
            tree = await asyncio.to_thread(ElementTree.fromstring, body)
        except ElementTree.ParseError:
            raise self._not_a_calendar() from None
        if tree.tag != "{DAV:}multistatus":  # or a sign-in page would pass for an empty calendar
            raise self._not_a_calendar()
        return tree, url

    async def _request(
        self,
        http: httpx2.AsyncClient,
        method: str,
        url: httpx2.URL,
        content: bytes = b"",
        headers: dict[str, str] | None = None,
    ) -> tuple[bytes, httpx2.URL]:
        """It follows redirects itself, since httpx would turn a PROPFIND into a GET."""
        user, password, origin = self._settings.user, self._settings.password, url.netloc
        login = (
            (user.get_secret_value(), password.get_secret_value()) if user and password else None
        )
        for _ in range(MAX_REDIRECTS + 1):
            auth = login if url.netloc == origin else None
            async with http.stream(method, url, content=content, headers=headers, auth=auth) as got:
                self._note_sent(url.host, len(content) + len(url.raw_path))
                if got.has_redirect_location:
                    url = self._follow(url, got.headers["Location"])
                    continue
                if method == "PUT" and got.status_code == 403:
                    fix = f"Set {self._setting}.add_to to a calendar that you may write to."
                    raise RemoteError(msg("may not be added to"), fix)
                if not got.is_success:
                    raise from_status(got.status_code, self._setting)
                body = bytearray()
                async for piece in got.aiter_bytes():
                    body += piece
                    if len(body) > MAX_BYTES:
                        raise RemoteError(
                            msg("is over the limit of 20 MB"), "Archive its old events."
                        )
                return bytes(body), url
        raise self._not_a_calendar()

    def _follow(self, base: httpx2.URL, href: str) -> httpx2.URL:
        url = base.join(href.strip())
        if url.scheme not in ("https", base.scheme):
            what = msg("points to an address that is not encrypted")
            raise RemoteError(what, f"Give the calendar's own https address in {self._setting}.")
        return url

    def _not_a_calendar(self) -> RemoteError:
        fix = f"Correct the address in {self._setting}."
        if self._settings.ics:
            return RemoteError(msg("does not answer with a whole ICS file"), fix)
        return RemoteError(msg("does not answer with CalDAV"), fix)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[httpx2.AsyncClient]:
        try:
            proxy = proxy_for(self._address)
            transport = await asyncio.to_thread(
                httpx2.AsyncHTTPTransport, proxy=proxy.url if proxy else None
            )
            async with (
                asyncio.timeout(TIMEOUT_S),
                httpx2.AsyncClient(transport=transport, timeout=30) as http,
            ):
                yield http
        except BadProxy as error:
            raise RemoteError(msg("cannot be reached through the proxy"), str(error)) from None
        except (httpx2.InvalidURL, ValueError):
            raise self._not_a_calendar() from None
        except Exception as error:  # whatever a server's answer sets off must not end the daemon
            fix = f"Check the network, and the address in {self._setting}."
            lost = InDoubt(msg("stopped answering"), fix)
            raise from_connection(error, self._setting) or lost from None
