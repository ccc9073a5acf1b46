"""A Telegram bot, through the Bot API's webhook."""

import hmac
from collections.abc import Mapping
from typing import Any

import msgspec

from nymgate.channels.channel import Channel, Incoming, not_signed
from nymgate.channels.posting import post_all
from nymgate.pieces import pieces

# Telegram takes 4,096 UTF-16 units, and one character may be two.
_PIECE_CHARACTERS = 2048


class _Party(msgspec.Struct):
    id: int
    # A chat's: `private`, `group`, `supergroup` or `channel`.
    type: str | None = None


class _Message(msgspec.Struct):
    chat: _Party
    sender: _Party | None = msgspec.field(default=None, name="from")
    text: str = ""
    message_thread_id: int | None = None
    is_topic_message: bool = False


class _Update(msgspec.Struct):
    update_id: int
    message: _Message | None = None


class Telegram(Channel):
    default_url = "https://api.telegram.org"

    def read(self, headers: Mapping[str, str], body: bytes) -> Incoming | dict[str, Any]:
        given = headers.get("x-telegram-bot-api-secret-token", "")
        if not hmac.compare_digest(given.encode(), self.secret.encode()):
            raise not_signed()
        update = msgspec.json.decode(body, type=_Update)
        if not ((message := update.message) and message.sender and message.text):
            return {}
        place: dict[str, Any] = {"chat_id": message.chat.id}
        if message.is_topic_message:
            place["message_thread_id"] = message.message_thread_id
        session = ":".join(map(str, place.values()))
        sender, public = str(message.sender.id), message.chat.type != "private"
        return Incoming(str(update.update_id), sender, session, message.text, place, public)

    async def deliver(self, incoming: Incoming, text: str) -> None:
        # Without a parse mode it stays text. A preview would fetch any URL that a model wrote.
        fixed = {**incoming.reply_to, "link_preview_options": {"is_disabled": True}}
        bodies = [{**fixed, "text": piece} for piece in pieces(text, _PIECE_CHARACTERS)]
        await post_all(f"{self.url}/bot{self.token}/sendMessage", bodies, {})
