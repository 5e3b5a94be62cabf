"""Who may use the endpoint: the owner, each paired phone, and programs with scoped tokens."""

import asyncio
import hashlib
import secrets
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from typing import Literal, ParamSpec, Self, TypeVar

from earsight import clock
from earsight.api.schemas import ApiError
from earsight.storage.database import Store
from earsight.storage.errors import StoreError

P = ParamSpec("P")
T = TypeVar("T")

INVITATION_S = 600
LAPSED_KEPT_S = 86_400
"""For this long after an unused link was made, HTTPS stays on to say that it is too old."""
SEEN_SAVED_S = 3600
MOST_INVITATIONS = 8
MOST_PHONES = 64
MOST_SCOPED = 64

OWNER = 0
"""Phones are numbered from 1."""

TokenScope = Literal["say", "agent"]
SCOPES = {
    "say": {"POST /v1/say"},
    "agent": {"POST /v1/say", "GET /v1/mcp/tools", "POST /v1/mcp/tools/{name}"},
}
"""All that a scoped token opens. A new route is closed to it until it is listed here."""

CutOff = Callable[[bool], Awaitable[None]]
"""Ends one open request. It is told whether the device was revoked, or only has a new token."""


def digest(secret: str) -> bytes:
    """Secrets are looked up by this, so that the time a lookup takes tells nothing of them."""
    return hashlib.sha256(secret.encode(errors="backslashreplace")).digest()


@dataclass
class Paired:
    id: int
    name: str
    remote: bool
    paired_at: float
    seen_at: float | None


@dataclass(frozen=True)
class ScopedToken:
    name: str
    scope: str
    remote: bool
    made_at: float


Holder = int | ScopedToken
"""`OWNER`, a phone's id, or a program."""


@dataclass(frozen=True)
class _Invitation:
    remote: bool
    made_at: float

    @property
    def age_s(self) -> float:
        return clock.age(self.made_at)


def _shielded(change: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """A client that leaves between the two writes must not leave memory unlike the database."""

    @wraps(change)
    async def shielded(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.shield(change(*args, **kwargs))

    return shielded


class TokenStore:
    def __init__(self, store: Store, token: str) -> None:
        self._store = store
        self._owner = digest(token)
        self._phones: dict[bytes, Paired] = {}
        self._invitations: dict[bytes, _Invitation] = {}
        self._open_requests: dict[CutOff, Holder] = {}
        self._scoped: dict[bytes, ScopedToken] = {}
        self._seen = asyncio.Event()
        self.changed = asyncio.Event()

    async def loaded(self) -> Self:
        with suppress(StoreError):  # the owner's token still works
            for row in await self._store.execute("SELECT * FROM phones ORDER BY id"):
                self._phones[row["digest"]] = _paired(row)
            for key, remote, at in await self._store.execute("SELECT * FROM invitations"):
                self._keep(key, _Invitation(bool(remote), at))
            for row in await self._store.execute("SELECT * FROM scoped_tokens ORDER BY made_at"):
                self._scoped[row["digest"]] = _scoped(row)
        return self

    async def keep_saving_last_seen(self) -> None:
        """Saves when each phone was last seen, rarely enough to spare the flash."""
        while await self._seen.wait():
            self._seen.clear()
            await self.save_last_seen()
            await asyncio.sleep(SEEN_SAVED_S)

    async def save_last_seen(self) -> None:
        if rows := [(phone.seen_at, phone.id) for phone in self.phones]:
            sql = "UPDATE phones SET seen_at = ?1 WHERE id = ?2 AND seen_at IS NOT ?1"
            with suppress(StoreError):
                await self._store.transact(lambda db: db.executemany(sql, rows), sync=False)

    @property
    def phones(self) -> list[Paired]:
        return sorted(self._phones.values(), key=lambda phone: phone.id)

    @property
    def scoped(self) -> list[ScopedToken]:
        return list(self._scoped.values())

    @property
    def expects_remote(self) -> bool:
        invited = (
            each.remote and each.age_s < LAPSED_KEPT_S for each in self._invitations.values()
        )
        paired = (phone.remote for phone in self.phones)
        return any(invited) or any(paired) or any(each.remote for each in self.scoped)

    def is_connected(self, id: int) -> bool:
        return id in self._open_requests.values()

    def holder_of(self, token: str) -> Holder | None:
        if (key := digest(token)) == self._owner:
            return OWNER
        return self._phones[key].id if key in self._phones else self._scoped.get(key)

    def name_of(self, holder: Holder) -> str:
        """As the wearer hears it."""
        if isinstance(holder, ScopedToken):
            return holder.name
        return next((each.name for each in self.phones if each.id == holder), "this computer")

    @_shielded
    async def issue(self, name: str, scope: TokenScope, *, remote: bool) -> tuple[ScopedToken, str]:
        fix = "Revoke it with: earsight tokens revoke NAME"
        if len(self._scoped) >= MOST_SCOPED:
            raise ApiError(409, "conflict", f"{MOST_SCOPED} tokens exist. Is one unused? {fix}")
        token = secrets.token_urlsafe(32)
        sql = "INSERT OR IGNORE INTO scoped_tokens VALUES (?, ?, ?, ?, ?) RETURNING *"
        rows = await self._store.execute(sql, name, digest(token), scope, remote, clock.stamp())
        if not rows:
            raise ApiError(409, "conflict", f"A token is called {name} already. {fix}")
        self._scoped[digest(token)] = made = _scoped(rows[0])
        self.changed.set()
        return made, token

    @_shielded
    async def revoke_scoped(self, name: str) -> ScopedToken:
        sql = "DELETE FROM scoped_tokens WHERE name = ? RETURNING *"
        if not (rows := await self._store.execute(sql, name)):
            raise ApiError(404, "not_found", f"No token is called {name[:32]!r}.")
        self._scoped.pop(rows[0]["digest"], None)
        self.changed.set()
        await self._cut_off(revoked := _scoped(rows[0]), revoked=True)
        return revoked

    async def invite(self, *, remote: bool) -> str:
        """A code that pairs one phone."""
        if len(self._phones) >= MOST_PHONES:
            fix = "revoke one with: earsight phone --revoke ID"
            raise ApiError(409, "conflict", f"{MOST_PHONES} devices are paired already; {fix}")
        if len(self._invitations) >= MOST_INVITATIONS:
            del self._invitations[next(iter(self._invitations))]
        code = secrets.token_urlsafe(16)
        self._keep(digest(code), _Invitation(remote, clock.stamp()))
        await self._store.transact(self._invitations_writer())
        return code

    @_shielded
    async def redeem(self, code: str, name: str, old_token: str) -> tuple[Paired, str] | None:
        """The phone and its token, or None for a code that is wrong, used or too old.

        One that shows its `old_token` keeps its entry, and that token stops working.
        """
        invitation = self._invitations.get(digest(code))
        if invitation is None or invitation.age_s >= INVITATION_S:
            return None
        del self._invitations[digest(code)]
        if invitation.remote:
            self._drop_lapsed()
        token, old = secrets.token_urlsafe(32), self._phones.get(digest(old_token))
        remote = invitation.remote or bool(old and old.remote)
        values = old and old.id, name, digest(token), remote, clock.stamp()
        write_invitations = self._invitations_writer()

        def write(db: sqlite3.Connection) -> Paired:
            write_invitations(db)
            sql = "INSERT OR REPLACE INTO phones VALUES (?1, ?2, ?3, ?4, ?5, ?5) RETURNING *"
            return _paired(db.execute(sql, values).fetchone())

        self._phones[digest(token)] = phone = await self._store.transact(write)
        self._phones.pop(digest(old_token), None)
        self.changed.set()
        await self._cut_off(phone.id, revoked=False)
        return phone, token

    @_shielded
    async def revoke(self, id: int) -> Paired:
        """Its token stops working, and whatever it has open is told so and cut off."""
        key, phone = next(((k, p) for k, p in self._phones.items() if p.id == id), (b"", None))
        if phone is None:
            raise ApiError(404, "not_found", f"No device {id} is paired.")
        await self._store.execute("DELETE FROM phones WHERE id = ?", id)
        self._phones.pop(key, None)
        try:
            await self._cut_off(id, revoked=True)
        finally:
            self.changed.set()
        return phone

    @contextmanager
    def open_request(self, holder: Holder, cut_off: CutOff) -> Iterator[None]:
        self._open_requests[cut_off] = holder
        self._note_seen(holder)
        try:
            yield
        finally:
            del self._open_requests[cut_off]
            self._note_seen(holder)

    def _note_seen(self, id: Holder) -> None:
        for phone in self._phones.values():
            if phone.id == id:
                phone.seen_at = clock.stamp()
                self._seen.set()

    async def _cut_off(self, id: Holder, *, revoked: bool) -> None:
        await asyncio.gather(
            *(end(revoked) for end, holder in self._open_requests.items() if holder == id)
        )

    def _keep(self, key: bytes, invitation: _Invitation) -> None:
        if (left_s := LAPSED_KEPT_S - invitation.age_s) > 0:
            self._invitations[key] = invitation
            asyncio.get_running_loop().call_later(left_s + 1, self.changed.set)

    def _drop_lapsed(self) -> None:
        """A newer link has worked, so nobody needs telling of these."""
        self._invitations = {k: i for k, i in self._invitations.items() if i.age_s < INVITATION_S}

    def _invitations_writer(self) -> Callable[[sqlite3.Connection], None]:
        rows = [(key, each.remote, each.made_at) for key, each in self._invitations.items()]

        def write(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM invitations")
            db.executemany("INSERT INTO invitations VALUES (?, ?, ?)", rows)

        return write


def _scoped(row: sqlite3.Row) -> ScopedToken:
    return ScopedToken(row["name"], row["scope"], bool(row["remote"]), row["made_at"])


def _paired(row: sqlite3.Row) -> Paired:
    return Paired(row["id"], row["name"], bool(row["remote"]), row["paired_at"], row["seen_at"])
