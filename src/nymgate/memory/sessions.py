"""The recent turns of each conversation, encrypted, until it has been idle for too long."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import msgspec

from nymgate.memory.address import Address, address_of, no_such_session
from nymgate.memory.settings import SessionSettings
from nymgate.memory.turn_lists import LocalLists, RedisLists, TurnLists
from nymgate.storage.pages import Cursor, Page
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.memory.owner import Owner
from nymgate_middleware.wire.turns import Turn

if TYPE_CHECKING:
    from redis.asyncio import Redis

MAX_TURN_CHARACTERS = 64_000


class KeptTurn(msgspec.Struct):
    role: Literal["user", "assistant"]
    text: str
    created_at: int


class Session(msgspec.Struct, kw_only=True):
    id: str
    object: Literal["session"] = "session"
    tenant_id: str
    key_name: str
    user: str
    # As the caller named it.
    session: str
    turn_count: int
    updated_at: int
    expires_at: int


class Transcript(Session, kw_only=True):
    turns: list[KeptTurn]


class _Item(msgspec.Struct, array_like=True):
    owner: Owner
    session: str
    turn: KeptTurn


class Sessions:
    """Each method raises `service_unavailable` when Redis does not answer."""

    def __init__(self, settings: SessionSettings, keyring: Keyring, redis: "Redis | None") -> None:
        self._lifetime = settings.ttl_seconds
        self._keyring = keyring
        self._lists: TurnLists = RedisLists(settings, redis) if redis else LocalLists(settings)

    def address(self, owner: Owner, session: str | None = None) -> Address:
        return address_of(self._keyring, *owner, session)

    async def history(self, owner: Owner, session: str) -> list[Turn]:
        """Oldest first, and beginning with the user, as some providers demand."""
        items = await self._read(self.address(owner, session))
        turns = [Turn(item.turn.role, item.turn.text) for item in items]
        while turns and turns[0].role != "user":
            del turns[0]
        return turns

    async def append(self, owner: Owner, session: str, turns: Iterable[Turn]) -> None:
        address, now = self.address(owner, session), int(time.time())
        kept = [KeptTurn(role, text[:MAX_TURN_CHARACTERS], now) for role, text in turns]
        items = [msgspec.msgpack.encode(_Item(owner, session, turn)) for turn in kept]
        if sealed := [self._keyring.seal(item, _context(address)) for item in items]:
            await self._lists.extend(address, sealed)

    async def get(self, address: Address) -> Transcript:
        if not (items := await self._read(address)):
            raise no_such_session()
        summary = msgspec.structs.asdict(self._summary(address, items))
        return Transcript(**summary, turns=[item.turn for item in items])

    async def page(self, within: Address, cursor: Cursor) -> Page[Session]:
        found = sorted(await self._lists.find(within))
        following = [address for address in found if address.session_id > (cursor.after or "")]
        sessions = [
            self._summary(address, items)
            for address in following[: cursor.limit]
            if (items := await self._read(address))
        ]
        return Page(sessions, len(following) > cursor.limit)

    async def erase(self, within: Address) -> int:
        found = await self._lists.find(within)
        await self._lists.delete(found)
        return len(found)

    async def _read(self, address: Address) -> list[_Item]:
        context = _context(address)
        return [
            msgspec.msgpack.decode(self._keyring.open(sealed, context), type=_Item)
            for sealed in await self._lists.read(address)
        ]

    def _summary(self, address: Address, items: list[_Item]) -> Session:
        newest = items[-1]
        return Session(
            id=address.session_id,
            tenant_id=address.tenant,
            key_name=newest.owner.key_name,
            user=newest.owner.user,
            session=newest.session,
            turn_count=len(items),
            updated_at=newest.turn.created_at,
            expires_at=newest.turn.created_at + self._lifetime,
        )


def _context(address: Address) -> bytes:
    return f"{address.tenant}/{address.session_id}".encode()
