"""Everything that lives as long as the gateway, started in order and stopped in reverse."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nymgate.accounting.service import Accounting, accounting
from nymgate.audit.log import AuditLog, audit_log
from nymgate.background import repeating
from nymgate.cache.answers import CachedAnswers, cached_answers
from nymgate.captures.store import Captures, kept_captures
from nymgate.channels.host import Channels, hosting
from nymgate.chat.chat import Chat
from nymgate.config.secrets import admin_key, dereference
from nymgate.config.settings import Settings
from nymgate.detector.client import SidecarClient
from nymgate.detector.connection import Address, connected
from nymgate.detector.supervisor import Supervisor
from nymgate.events.log import EventLog
from nymgate.events.service import delivering, event_log
from nymgate.events.webhooks import Webhooks
from nymgate.memory.service import MemoryService, remembering
from nymgate.memory.sessions import Sessions
from nymgate.plugins.loading import Contributions, loaded_plugins
from nymgate.providers.registry import Providers
from nymgate.routing.router import Router
from nymgate.routing.upkeep import Upkeep, kept_up
from nymgate.schemas.pool import SchemaPool
from nymgate.storage import records, revision
from nymgate.storage.directory import Directory
from nymgate.storage.records import StoredRecords
from nymgate.storage.redis import shared_redis
from nymgate.storage.store import Store
from nymgate.vocabularies import Tiktoken
from nymgate_middleware.drain import OpenRequests
from nymgate_middleware.identity import Identity
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.own_calls import OwnCalls
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.routing.breakers import Breakers

if TYPE_CHECKING:
    from redis.asyncio import Redis


@dataclass(kw_only=True)
class Services:
    settings: Settings
    metrics: Metrics
    store: Store
    events: EventLog
    webhooks: Webhooks
    audit: AuditLog
    answers: CachedAnswers
    captures: Captures
    directory: Directory
    records: StoredRecords
    accounting: Accounting
    providers: Providers
    router: Router
    upkeep: Upkeep
    detector: SidecarClient
    redactor: Redactor
    schemas: SchemaPool
    sessions: Sessions
    memory: MemoryService
    plugins: Contributions
    chat: Chat
    channels: Channels
    redis: "Redis | None"
    own_calls: OwnCalls
    open_requests: OpenRequests = field(default_factory=OpenRequests)

    @property
    def draining(self) -> bool:
        return self.open_requests.draining


@contextlib.asynccontextmanager
async def running(
    settings: Settings, policy: Policy, sidecar: Address | Supervisor, *, detect: bool = True
) -> AsyncIterator[Services]:
    """Raises ConfigError for whatever would otherwise fail at the first request."""
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        metrics = Metrics()
        if isinstance(sidecar, Supervisor):
            sidecar.on_death = metrics.sidecar_restarts.inc

        plugins = await enter(loaded_plugins(settings.plugins))
        providers = await enter(contextlib.aclosing(Providers(settings.providers)))
        fixed_keys = _fixed_keys(settings)

        store = stack.enter_context(contextlib.closing(Store(settings)))
        events = await enter(event_log(settings, store.database))
        redis = await enter(shared_redis(settings.storage))
        directory = Directory(
            store.database, store.revision, store.tenants, store.keys, store.allowances, fixed_keys
        )
        await enter(repeating(revision.POLL_SECONDS, store.revision.poll))
        await enter(repeating(0, directory.reload))
        stored = StoredRecords(
            store.database, settings.storage.record_days, shared=redis is not None
        )
        stack.push_async_callback(stored.flush)
        await enter(repeating(records.FLUSH_SECONDS, stored.write))
        await enter(repeating(records.PURGE_SECONDS, stored.purge))
        accounts = await enter(accounting(settings, store.database, redis, stored, events, metrics))

        breakers = Breakers(settings.routing, events, metrics)
        router = Router(settings, providers, store, events, breakers, redacted=policy.active)
        upkeep = await enter(kept_up(router, store.revision, events))

        needed = detect and bool(policy.categories)
        detector = await enter(connected(sidecar, settings.redaction.timeout, needed=needed))
        detector.outages.events = events
        cache_bytes = settings.redaction.cache_mb * 2**20
        redactor = Redactor(
            policy, detector, store.keyring, stored, metrics, Tiktoken(), cache_bytes
        )
        sessions = Sessions(settings.sessions, store.keyring, redis)
        own_calls = OwnCalls()
        chat = Chat(settings.chat, sessions, plugins.tools, memory=settings.memory.enabled)
        channels = Channels(chat, directory, store, stored)
        yield Services(
            settings=settings,
            metrics=metrics,
            store=store,
            events=events,
            webhooks=await enter(delivering(settings.webhooks, store.database)),
            audit=await enter(audit_log(settings.audit, store.database)),
            answers=await enter(cached_answers(settings.cache, store)),
            captures=await enter(kept_captures(store.database)),
            directory=directory,
            records=stored,
            accounting=accounts,
            providers=providers,
            router=router,
            upkeep=upkeep,
            detector=detector,
            redactor=redactor,
            schemas=await enter(contextlib.aclosing(SchemaPool())),
            sessions=sessions,
            own_calls=own_calls,
            memory=await enter(
                remembering(settings, store, sessions, own_calls, router, redactor, metrics)
            ),
            plugins=plugins,
            chat=chat,
            redis=redis,
            # Last, so that its late answers still find the rest running.
            channels=await enter(hosting(settings, channels, directory, plugins.channel_kinds)),
        )


def _fixed_keys(settings: Settings) -> dict[str, Identity]:
    keys = {}
    if reference := settings.server.metrics_token:
        token = dereference(reference, "server.metrics_token")
        keys[token] = Identity("metrics", "metrics token", "metrics")
    if root := admin_key():
        keys[root] = Identity("root", "NYMGATE_ADMIN_KEY", "admin")
    return keys
