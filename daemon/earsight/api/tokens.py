"""Who may use the endpoint: the owner, who has the token file, and each paired phone."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from earsight import clock
from earsight.api.schemas import ApiError
from earsight.storage.database import Store
from earsight.storage.errors import StoreError

INVITATION_S = 600
MOST_INVITATIONS = 8
MOST_PHONES = 64

OWNER = 0
"""Phones are numbered from 1."""


def digest(secret: str) -> bytes:
    """Secrets are looked up by this, so that the time a lookup takes tells nothing of them."""
    return hashlib.sha256(secret.encode(errors="backslashreplace")).digest()


@dataclass(frozen=True)
class Paired:
    id: int
    name: str
    remote: bool
    paired_at: float


@dataclass(frozen=True)
class _Invitation:
    remote: bool
    made_at: float

    @property
    def lapsed(self) -> bool:
        return clock.age(self.made_at) >= INVITATION_S


class TokenStore:
    def __init__(self, store: Store, token: str) -> None:
        self._store = store
        self._owner = digest(token)
        self._phones: dict[bytes, Paired] = {}
        self._invitations: dict[bytes, _Invitation] = {}
        self._visits: dict[Callable[[], None], int] = {}
        self.changed = asyncio.Event()

    async def loaded(self) -> Self:
        with suppress(StoreError):  # the owner's token still works
            for row in await self._store.execute("SELECT * FROM phones ORDER BY id"):
                phone = Paired(row["id"], row["name"], bool(row["remote"]), row["paired_at"])
                self._phones[row["digest"]] = phone
        return self

    @property
    def phones(self) -> list[Paired]:
        return list(self._phones.values())

    @property
    def expects_remote(self) -> bool:
        invited = (each.remote and not each.lapsed for each in self._invitations.values())
        return any(invited) or any(phone.remote for phone in self.phones)

    def holder_of(self, token: str) -> int | None:
        if (key := digest(token)) == self._owner:
            return OWNER
        return self._phones[key].id if key in self._phones else None

    def invite(self, *, remote: bool) -> str:
        """A code that pairs one phone."""
        if len(self._phones) >= MOST_PHONES:
            fix = "revoke one with: earsight phone --revoke ID"
            raise ApiError(409, "conflict", f"{MOST_PHONES} devices are paired already; {fix}")
        if len(self._invitations) >= MOST_INVITATIONS:
            del self._invitations[next(iter(self._invitations))]
        code = secrets.token_urlsafe(16)
        self._invitations[digest(code)] = _Invitation(remote, clock.stamp())
        asyncio.get_running_loop().call_later(INVITATION_S + 1, self.changed.set)
        return code

    async def redeem(self, code: str, name: str) -> str | None:
        """The new phone's token, or None for a code that is wrong, used or too old."""
        invitation = self._invitations.pop(digest(code), None)
        if invitation is None or invitation.lapsed:
            return None
        token, at = secrets.token_urlsafe(32), clock.stamp()
        sql = "INSERT INTO phones (name, digest, remote, paired_at) VALUES (?,?,?,?) RETURNING id"
        ((id,),) = await self._store.execute(sql, name, digest(token), invitation.remote, at)
        self._phones[digest(token)] = Paired(id, name, invitation.remote, at)
        self.changed.set()
        return token

    async def revoke(self, id: int) -> Paired:
        """Its token stops working, and whatever it has open is cut off."""
        key, phone = next(((k, p) for k, p in self._phones.items() if p.id == id), (b"", None))
        if phone is None:
            raise ApiError(404, "not_found", f"No device {id} is paired.")
        await self._store.execute("DELETE FROM phones WHERE id = ?", id)
        self._phones.pop(key, None)
        for cut_off in [cut_off for cut_off, holder in self._visits.items() if holder == id]:
            cut_off()
        self.changed.set()
        return phone

    @contextmanager
    def visit(self, holder: int, cut_off: Callable[[], None]) -> Iterator[None]:
        self._visits[cut_off] = holder
        try:
            yield
        finally:
            del self._visits[cut_off]
