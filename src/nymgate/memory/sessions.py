"""The recent turns of each conversation, encrypted, until it has been idle for too long."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import msgspec

from nymgate.memory.address import Address, address_of, no_such_session
from nymgate.memory.settings import SessionSettings
from nymgate.memory.turn_lists import LocalLists, RedisLists, TurnLists
from nymgate.memory.writes import Writes
from nymgate.pieces import beginning
from nymgate.storage.pages import Cursor, Page
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.memory.context import Recalled
from nymgate_middleware.memory.owner import Owner
from nymgate_middleware.redaction.carried import Carried, Excerpt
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
    carried: tuple[Carried, ...]


class Sessions:
    """Each method raises `service_unavailable` when Redis does not answer."""

    def __init__(self, settings: SessionSettings, keyring: Keyring, redis: "Redis | None") -> None:
        self.writes = Writes()
        self._lifetime = settings.ttl_seconds
        self._keyring = keyring
        self._lists: TurnLists = RedisLists(settings, redis) if redis else LocalLists(settings)

    def address(self, owner: Owner, session: str | None = None) -> Address:
        return address_of(self._keyring, *owner, session)

    async def settle(self, owner: Owner) -> None:
        """Waits for the turns that memory is still writing."""
        await self.writes.settle(self.address(owner), for_vectors=0)

    async def history(self, owner: Owner, session: str) -> list[Turn]:
        """Oldest first, and beginning with the user, as some providers demand."""
        items = await self._read(self.address(owner, session))
        turns = [Turn(item.turn.role, item.turn.text) for item in items]
        while turns and turns[0].role != "user":
            del turns[0]
        return turns

    async def recent(self, owner: Owner, session: str) -> list[Recalled]:
        return [
            Recalled(Excerpt(item.turn.text, item.carried), item.turn.role, item.turn.created_at)
            for item in await self._read(self.address(owner, session))
        ]

    async def append(
        self, owner: Owner, session: str, turns: Iterable[Turn], masked: Sequence[Carried] = ()
    ) -> None:
        """`masked` has the values that the call behind these turns masked."""
        address, now, sealed = self.address(owner, session), int(time.time()), []
        for turn in turns:
            length = len(beginning(turn.text, MAX_TURN_CHARACTERS))
            text, carried = Excerpt.of(turn.text, masked).head(length)
            item = _Item(owner, session, KeptTurn(turn.role, text, now), carried)
            sealed.append(self._keyring.seal(msgspec.msgpack.encode(item), _context(address)))
        if sealed:
            await self._lists.extend(address, sealed)

    async def get(self, address: Address) -> Transcript:
        if not (items := await self._read(address)):
            raise no_such_session()
        return self._transcript(address, items)

    async def transcripts(self, within: Address) -> list[Transcript]:
        return [
            self._transcript(address, items)
            for address in sorted(await self._lists.find(within))
            if (items := await self._read(address))
        ]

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

    def _transcript(self, address: Address, items: list[_Item]) -> Transcript:
        summary = msgspec.structs.asdict(self._summary(address, items))
        return Transcript(**summary, turns=[item.turn for item in items])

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
