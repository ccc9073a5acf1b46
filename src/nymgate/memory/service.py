"""Starts memory. While it is switched off, nothing that searches is imported."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, NamedTuple

from nymgate.background import repeating
from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.memory.archive import Archive
from nymgate.memory.qdrant import SETTING, Qdrant
from nymgate.memory.sessions import Sessions
from nymgate.storage.store import Store
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.own_calls import OwnCalls
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.routing.resolve import Chains

if TYPE_CHECKING:
    from nymgate.memory.recall import Recall

_EXPIRE_SECONDS = 60


class MemoryService(NamedTuple):
    archive: Archive
    # None while memory is switched off.
    recall: "Recall | None"


@contextlib.asynccontextmanager
async def remembering(
    settings: Settings,
    store: Store,
    sessions: Sessions,
    calls: OwnCalls,
    chains: Chains,
    redactor: Redactor,
    metrics: Metrics,
) -> AsyncIterator[MemoryService]:
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        qdrant = recall = None
        if settings.memory.qdrant:
            qdrant = await enter(contextlib.aclosing(Qdrant(settings.memory.qdrant)))
            await _check(qdrant, settings)
        archive = Archive(store, sessions, qdrant, settings.memory.max_entries)
        await enter(contextlib.aclosing(archive.writes))
        await enter(repeating(_EXPIRE_SECONDS, archive.expire))
        if settings.memory.enabled:
            from nymgate.memory.embedder import Embedder
            from nymgate.memory.recall import Recall

            embedder = Embedder(calls, chains, redactor, store.keyring, qdrant)
            recall = Recall(settings.memory, store, archive, embedder, redactor, metrics)
        yield MemoryService(archive, recall)


async def _check(qdrant: Qdrant, settings: Settings) -> None:
    if settings.routing.privacy_mode and not qdrant.private:
        raise ConfigError(
            SETTING,
            "privacy mode needs a private address, or a name such as `qdrant.internal`. If this "
            "Qdrant is your own, set `memory.qdrant.trusted`.",
        )
    try:
        if settings.memory.enabled:
            await qdrant.collections()
    except GatewayError as error:
        raise ConfigError(SETTING, f"{error} Check it, and `memory.qdrant.api_key`.") from None
