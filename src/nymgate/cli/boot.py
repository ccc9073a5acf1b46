"""Starts what a command needs, and runs it."""

import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from nymgate.config.settings import Settings
    from nymgate.services import Services
    from nymgate.storage.store import Store

T = TypeVar("T")


def with_services(
    settings: "Settings", work: Callable[["Services"], Awaitable[T]], *, detect: bool = True
) -> T:
    from nymgate.config.policy import load_policy
    from nymgate.detector.connection import sidecar
    from nymgate.logs import configure_logs

    configure_logs(settings.log_level)
    policy = load_policy(settings.redaction)
    with sidecar(settings.redaction, needed=detect and bool(policy.categories)) as place:
        # The rest is imported while the detector loads.
        import uvloop

        from nymgate.services import running

        async def main() -> T:
            async with running(settings, policy, place, detect=detect) as services:
                return await work(services)

        return uvloop.run(main())


def with_store(config: Path | None, work: Callable[["Store"], Awaitable[T]]) -> T:
    import uvloop

    from nymgate.config.load import load_settings
    from nymgate.storage.store import Store

    async def main() -> T:
        with contextlib.closing(Store(load_settings(config))) as store:
            return await work(store)

    return uvloop.run(main())
