"""The Redis connection that workers and replicas share their counters through."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from nymgate.config.errors import ConfigError
from nymgate.storage.settings import StorageSettings, server_url

if TYPE_CHECKING:
    from redis.asyncio import Redis

_SETTING = "storage.redis_url"
_CONNECTIONS = 64
_PATIENCE_SECONDS = 2


@contextlib.asynccontextmanager
async def shared_redis(settings: StorageSettings) -> AsyncIterator["Redis | None"]:
    """A command that fails raises RedisError within seconds, and is never sent a second time."""
    if settings.redis_url is None:
        yield None
        return
    from redis.asyncio import BlockingConnectionPool, Redis, RedisError
    from redis.asyncio.retry import Retry
    from redis.backoff import NoBackoff

    url = server_url(settings.redis_url, _SETTING, ("redis", "rediss", "unix"))
    async with contextlib.AsyncExitStack() as stack:
        try:
            # In a burst, calls wait for a connection. The default pool would refuse them.
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=_CONNECTIONS,
                timeout=_PATIENCE_SECONDS,
                socket_timeout=_PATIENCE_SECONDS,
                socket_connect_timeout=_PATIENCE_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            client = await stack.enter_async_context(Redis.from_pool(pool))
            await client.ping()
        except RedisError as error:
            raise ConfigError(_SETTING, f"cannot use Redis: {error}") from None
        except (TypeError, ValueError):
            raise ConfigError(_SETTING, "has an option that Redis's client refuses.") from None
        yield client


async def answers(client: "Redis") -> bool:
    from redis import RedisError

    with contextlib.suppress(RedisError):
        return bool(await client.ping())
    return False
