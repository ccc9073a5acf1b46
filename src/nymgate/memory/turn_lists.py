"""Bounded lists of encrypted turns that expire: in the process, or in Redis."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, cast

from cachetools import TTLCache

from nymgate.memory.address import Address
from nymgate.memory.settings import SessionSettings
from nymgate_middleware.errors import GatewayError

if TYPE_CHECKING:
    from redis.asyncio import Redis

_PREFIX = "nymgate:session:"
_LIST_BYTES = 600
_ITEM_BYTES = 50
# No one session may push out more than this share of the others.
_LARGEST_SHARE = 4


class TurnLists(Protocol):
    async def read(self, address: Address) -> list[bytes]: ...

    async def extend(self, address: Address, items: Sequence[bytes]) -> None: ...

    async def find(self, within: Address) -> list[Address]: ...

    async def delete(self, addresses: Sequence[Address]) -> None: ...


class LocalLists:
    def __init__(self, settings: SessionSettings) -> None:
        self._longest = settings.max_turns
        self._lists: TTLCache[Address, list[bytes]] = TTLCache(
            settings.size_mb * 2**20, settings.ttl_seconds, getsizeof=_size
        )

    async def read(self, address: Address) -> list[bytes]:
        return self._lists.get(address, [])

    async def extend(self, address: Address, items: Sequence[bytes]) -> None:
        kept = [*self._lists.get(address, []), *items][-self._longest :]
        while _size(kept) > self._lists.maxsize / _LARGEST_SHARE:
            del kept[0]
        self._lists[address] = kept

    async def find(self, within: Address) -> list[Address]:
        return [address for address in self._lists if within.covers(address)]

    async def delete(self, addresses: Sequence[Address]) -> None:
        for address in addresses:
            self._lists.pop(address, None)
        self._lists.expire()


class RedisLists:
    def __init__(self, settings: SessionSettings, redis: "Redis") -> None:
        self._settings = settings
        self._redis = redis

    async def read(self, address: Address) -> list[bytes]:
        with _answering():
            return cast(list[bytes], await self._redis.lrange(_key(address), 0, -1))

    async def extend(self, address: Address, items: Sequence[bytes]) -> None:
        key, commands = _key(address), self._redis.pipeline()
        commands.rpush(key, *items)
        commands.ltrim(key, -self._settings.max_turns, -1)
        commands.expire(key, self._settings.ttl_seconds)
        with _answering():
            await commands.execute()

    async def find(self, within: Address) -> list[Address]:
        with _answering():
            keys = {key async for key in self._redis.scan_iter(_key(within), count=5000)}
        return [Address(*key.decode().removeprefix(_PREFIX).split(":")) for key in keys]

    async def delete(self, addresses: Sequence[Address]) -> None:
        if addresses:
            with _answering():
                await self._redis.unlink(*map(_key, addresses))


def _size(items: list[bytes]) -> int:
    return _LIST_BYTES + sum(_ITEM_BYTES + len(item) for item in items)


def _key(address: Address) -> str:
    return _PREFIX + ":".join(part or "*" for part in address)


@contextlib.contextmanager
def _answering() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise GatewayError("service_unavailable", "Redis does not answer.") from error
