"""Starts what a command needs, and runs it."""

import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nymgate.config.errors import ConfigError

if TYPE_CHECKING:
    import socket

    from nymgate.config.settings import Settings
    from nymgate.detector.connection import Address
    from nymgate.services import Services
    from nymgate.storage.store import Store
    from nymgate_middleware.redaction.policy import Policy

T = TypeVar("T")


def with_services(
    settings: "Settings",
    work: Callable[["Services"], Awaitable[T]],
    *,
    detect: bool = True,
    place: "Address | None" = None,
    lasting: bool = False,
) -> T:
    """`place` is that of a detector that another process looks after. A server is `lasting`."""
    from nymgate.detector.connection import sidecar
    from nymgate.heap import share_one_heap

    share_one_heap()
    policy = _prepare(settings)
    own = sidecar(settings.redaction, needed=detect and bool(policy.categories))
    with contextlib.nullcontext(place) if place else own as detector:
        # The rest is imported while the detector loads.
        import uvloop

        from nymgate.services import running
        from nymgate.storage.preparation import prepare_store

        if lasting:
            prepare_store(settings)

        async def main() -> T:
            async with running(settings, policy, detector, detect=detect) as services:
                return await work(services)

        return uvloop.run(main())


def with_workers(settings: "Settings", listener: "socket.socket") -> None:
    import asyncio

    from nymgate.detector.connection import sidecar
    from nymgate.workers.pool import Pool

    needed = bool(_prepare(settings).categories)
    with sidecar(settings.redaction, needed=needed) as detector:
        asyncio.run(Pool(settings, listener, detector).run(detect=needed))


def with_store(config: Path | None, work: Callable[["Store"], Awaitable[T]]) -> T:
    import uvloop

    from nymgate.config.load import load_settings
    from nymgate.storage.store import Store

    async def main() -> T:
        with contextlib.closing(Store(load_settings(config))) as store:
            return await work(store)

    return uvloop.run(main())


def _prepare(settings: "Settings") -> "Policy":
    from nymgate.config.policy import load_policy
    from nymgate.logs import configure_logs

    if settings.server.workers > 1 and settings.storage.redis_url is None:
        raise ConfigError(
            "server.workers",
            "more than 1 needs `storage.redis_url`, or each worker would count limits and budgets "
            "on its own.",
        )
    configure_logs(settings.log_level)
    return load_policy(settings.redaction)
