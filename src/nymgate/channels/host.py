"""Takes each channel's messages to the chat, and its answers back."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa
import structlog

from nymgate.channels.channel import Channel, Incoming, Undelivered
from nymgate.chat.chat import Chat, Conversation
from nymgate.chat.completion import ChatError
from nymgate.config.errors import ConfigError
from nymgate.config.secrets import dereference
from nymgate.config.settings import Settings
from nymgate.storage.keys import PREFIXES
from nymgate.storage.schema import meta
from nymgate.storage.store import Store
from nymgate_middleware.auth import Keys, authenticate
from nymgate_middleware.drain import OpenRequests
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.records import Records

_MAX_UNANSWERED = 256
_WIND_UP_SECONDS = 10
# The record of a message that is being answered, or has been.
_TAKEN = b"taken"


@dataclass(frozen=True)
class Hosted:
    name: str
    channel: Channel
    key: bytes
    # As it was at boot.
    identity: Identity
    # Whether its answers go to somebody else's service.
    external: bool


class Channels:
    def __init__(self, chat: Chat, keys: Keys, store: Store, records: Records) -> None:
        self.hosted: dict[str, Hosted] = {}
        self.unanswered: set[asyncio.Task[None]] = set()
        self._chat = chat
        self._keys = keys
        self._database = store.database
        self._records = records
        self._digest = store.keyring.digester("channel")
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def receive(
        self, name: str, headers: Mapping[str, str], body: bytes, requests: OpenRequests
    ) -> dict[str, Any]:
        """What to respond with. Raises GatewayError or ChatError."""
        if not (hosted := self.hosted.get(name)):
            raise no_such_channel()
        channel = hosted.channel
        try:
            incoming = channel.read(headers, body)
        except (ValueError, RecursionError) as error:
            raise GatewayError("invalid_request", f"This is no message: {error}.") from None
        if not isinstance(incoming, Incoming):
            return incoming
        try:
            conversation = await self._admit(hosted, incoming)
        except GatewayError as refusal:
            # A service would only send the message again.
            if not channel.url or refusal.status == 503:
                raise
            structlog.get_logger().info("a message was ignored", channel=name, reason=refusal.code)
            return {}
        if not channel.url:
            try:
                return {"text": await self._reply(hosted, conversation, incoming)}
            except BaseException:
                # Refused, or cut short by a stop: its sender will try again, under the same id.
                await self._mark(hosted, incoming, b"")
                raise
        # Slack waits only three seconds for the response.
        task = asyncio.create_task(self._answer_later(hosted, conversation, incoming, requests))
        self.unanswered.add(task)
        task.add_done_callback(self.unanswered.discard)
        return {}

    async def is_connected(self, hosted: Hosted) -> bool:
        query = sa.select(meta.c.name).where(meta.c.name == _disconnection(hosted))
        return not await self._database.run(lambda db: db.scalar(query))

    async def disconnect(self, hosted: Hosted) -> None:
        """Until the channel is given another key."""
        insert = self._database.insert(meta).values(name=_disconnection(hosted), value="")
        await self._database.run(lambda db: db.execute(insert.on_conflict_do_nothing()))

    async def _admit(self, hosted: Hosted, incoming: Incoming) -> Conversation:
        if incoming.sender not in map(str, hosted.channel.settings.senders):
            raise GatewayError("insufficient_scope", "This sender is not in `senders`.")
        if len(self.unanswered) >= _MAX_UNANSWERED:
            raise GatewayError("service_unavailable", "Too many messages await an answer.")
        _, identity = await authenticate(self._keys, [hosted.key], ("data",))
        if identity.privacy_mode and hosted.external:
            raise GatewayError("insufficient_scope", "Privacy mode rules out a hosted channel.")
        if not await self.is_connected(hosted):
            raise no_such_channel()
        async with self._turn(hosted.name, ""):
            marks = await self._records.get([self._record(hosted, incoming)], changing=True)
            if _TAKEN in marks.values():
                raise GatewayError("conflict", "A message with this id has come before.")
            await self._mark(hosted, incoming, _TAKEN)
        user, session = f"{hosted.name}:{incoming.sender}", f"{hosted.name}:{incoming.session}"
        return Conversation(identity, hosted.key, user, session, incoming.public)

    def _record(self, hosted: Hosted, incoming: Incoming) -> bytes:
        return b"m" + self._digest(f"{hosted.name}\0{incoming.id}")

    async def _mark(self, hosted: Hosted, incoming: Incoming, mark: bytes) -> None:
        self._records.put(hosted.identity.tenant or "", self._record(hosted, incoming), mark)
        # The next delivery may reach another worker.
        await self._records.flush()

    async def _reply(self, hosted: Hosted, conversation: Conversation, incoming: Incoming) -> str:
        model = hosted.channel.settings.model
        async with self._turn(conversation.owner.user, conversation.session):
            return await self._chat.reply(conversation, incoming.text, model, _ignore)

    async def _answer_later(
        self, hosted: Hosted, conversation: Conversation, incoming: Incoming, requests: OpenRequests
    ) -> None:
        try:
            with requests.counted():
                text = await self._reply(hosted, conversation, incoming)
        except (ChatError, GatewayError) as error:
            text = f"I cannot answer now. {error}"
        try:
            await hosted.channel.deliver(incoming, text)
        except Exception as error:
            problem = str(error) if isinstance(error, Undelivered) else type(error).__name__
            log = structlog.get_logger()
            log.error("an answer was not delivered", channel=hosted.name, problem=problem)

    def _turn(self, user: str, session: str) -> asyncio.Lock:
        return self._turns.setdefault((user, session), asyncio.Lock())


@contextlib.asynccontextmanager
async def hosting(
    settings: Settings, channels: Channels, keys: Keys, more: dict[str, type[Channel]]
) -> AsyncIterator[Channels]:
    for name, own in settings.channels.items():
        from nymgate.channels.kinds import build_channel, is_hosted  # imports an HTTP client

        channel = build_channel(name, own, more, privacy_mode=settings.routing.privacy_mode)
        key = dereference(own.key, f"channels.{name}.key").encode()
        if not key.startswith(PREFIXES["data"].encode()):
            raise ConfigError(
                f"channels.{name}.key", "is no data key. Make one with `nymgate keys create`."
            )
        if identity := await keys.identify(key):
            if identity.user and len(own.senders) > 1:
                raise ConfigError(
                    f"channels.{name}.key",
                    "is bound to one user, so the senders would share a history and a memory. "
                    "Make one without `--user`.",
                )
            channels.hosted[name] = Hosted(name, channel, key, identity, is_hosted(channel))
        else:
            # A tenant may revoke its key at any time, and that must not stop the next start.
            structlog.get_logger().error("a channel's key is unknown or revoked", channel=name)
    yield channels
    if channels.unanswered:
        _, late = await asyncio.wait(channels.unanswered, timeout=_WIND_UP_SECONDS)
        for task in late:
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)


def no_such_channel() -> GatewayError:
    return GatewayError("resource_not_found", "There is no such channel.")


def _disconnection(hosted: Hosted) -> str:
    return f"disconnected:{hosted.name}:{hosted.identity.key_id}"


async def _ignore(_: str) -> None:
    pass
