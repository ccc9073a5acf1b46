"""A Slack app, through the Events API. It answers direct messages and mentions."""

import hmac
import html
import re
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from nymgate.channels.channel import Channel, Incoming, not_signed
from nymgate.channels.posting import post_all
from nymgate.pieces import pieces

_MAX_AGE_SECONDS = 300
_PIECE_CHARACTERS = 4000
_OPENING_MENTION = re.compile(r"\A\s*<@\w+>\s*")
# Slack rewrites an address or number as a link: <mailto:a@example.com|a@example.com>.
_LINK = re.compile(r"<(?:mailto:|tel:|(?=https?:))([^|<>]*)(?:\|[^<>]*)?>")


class _Envelope(msgspec.Struct):
    challenge: str | None = None
    # Its fields have other types in events that are not messages.
    event: dict[str, Any] = {}


class _Message(msgspec.Struct):
    user: str
    channel: str
    ts: str
    text: str = ""
    thread_ts: str | None = None


class Slack(Channel):
    default_url = "https://slack.com/api"

    def read(self, headers: Mapping[str, str], body: bytes) -> Incoming | dict[str, Any]:
        self._verify(headers, body)
        envelope = msgspec.json.decode(body, type=_Envelope)
        if envelope.challenge is not None:
            return {"challenge": envelope.challenge}
        event = envelope.event
        direct = event.get("type") == "message" and event.get("channel_type") == "im"
        by_person = not event.get("bot_id") and event.get("subtype") in (None, "thread_broadcast")
        if not (by_person and (direct or event.get("type") == "app_mention")):
            return {}
        message = msgspec.convert(event, _Message)
        if not (text := html.unescape(_LINK.sub(r"\1", _OPENING_MENTION.sub("", message.text)))):
            return {}
        place = {"channel": message.channel}
        if thread := message.thread_ts or (None if direct else message.ts):
            place["thread_ts"] = thread
        message_id, session = f"{message.channel}:{message.ts}", ":".join(place.values())
        return Incoming(message_id, message.user, session, text, place, public=not direct)

    async def deliver(self, incoming: Incoming, text: str) -> None:
        # Escaped, so that an answer cannot mention @channel. A preview would fetch its URLs.
        fixed = {**incoming.reply_to, "unfurl_links": False, "unfurl_media": False}
        parts = pieces(text, _PIECE_CHARACTERS)
        bodies = [{**fixed, "text": html.escape(part, quote=False)} for part in parts]
        headers = {"authorization": f"Bearer {self.token}"}
        await post_all(f"{self.url}/chat.postMessage", bodies, headers)

    def _verify(self, headers: Mapping[str, str], body: bytes) -> None:
        stamp = headers.get("x-slack-request-timestamp", "")
        digest = hmac.digest(self.secret.encode(), b"v0:%s:%s" % (stamp.encode(), body), "sha256")
        given = headers.get("x-slack-signature", "").encode()
        signed = hmac.compare_digest(given, b"v0=" + digest.hex().encode())
        if not (signed and abs(time.time() - int(stamp)) <= _MAX_AGE_SECONDS):
            raise not_signed()
