"""The Redis connection that workers and replicas share their counters through."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from nymgate.storage.settings import StorageSettings

if TYPE_CHECKING:
    from redis.asyncio import Redis


@contextlib.asynccontextmanager
async def shared_redis(settings: StorageSettings) -> AsyncIterator["Redis | None"]:
    if settings.redis_url is None:
        yield None
        return
    from redis.asyncio import Redis

    async with Redis.from_url(settings.redis_url, socket_timeout=2) as client:
        yield client
