"""The built-in provider, which answers with the text that it received."""

import re
import time
from typing import Any

import msgspec
from yarl import URL

from nymgate.transport import Response
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.routes import APIS
from nymgate_middleware.wire.shape import Json

# Long enough that a large prompt does not become a hundred thousand events.
_PIECES = re.compile(r"\s*(?:\S{1,200}\s*){1,4}|\s+")


class EchoTransport:
    async def send(
        self, method: str, url: URL, headers: dict[str, str], body: bytes, silence: float | None
    ) -> Response:
        if method == "GET":
            return _Answer(b'{"data": [{"id": "echo"}]}')
        return self._answer(msgspec.json.decode(body))

    def _answer(self, body: Json) -> Response:
        text = _transcript(body["messages"])
        head = {"id": "chatcmpl-echo", "created": int(time.time()), "model": body["model"]}
        tokens = len(text) // 4 + 1
        usage = {"prompt_tokens": tokens, "completion_tokens": tokens, "total_tokens": 2 * tokens}
        if not body.get("stream"):
            choice = _choice("message", {"role": "assistant", "content": text}, "stop")
            whole = {**head, "object": "chat.completion", "choices": choice, "usage": usage}
            return _Answer(msgspec.json.encode(whole))

        chunks: list[Json] = [
            {"choices": _choice("delta", {"role": "assistant", "content": ""})},
            *({"choices": _choice("delta", {"content": p})} for p in _PIECES.findall(text)),
            {"choices": _choice("delta", {}, "stop")},
        ]
        if (body.get("stream_options") or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        events = [*({**head, "object": "chat.completion.chunk", **c} for c in chunks), None]
        stream = b"".join(APIS["chat"].frame(event).raw for event in events)
        return _Answer(stream, "text/event-stream")


class _Answer(Response):
    def __init__(self, body: bytes, content_type: str = "application/json") -> None:
        self.status, self.headers = 200, {"content-type": content_type}
        self._unread = body

    async def read(self) -> bytes:
        body, self._unread = self._unread, b""
        return body

    def close(self) -> None:
        self._unread = b""


def _choice(field: str, message: Json, finish_reason: str | None = None) -> list[Json]:
    return [{"index": 0, field: message, "finish_reason": finish_reason}]


def _transcript(messages: list[Json]) -> str:
    if len(messages) == 1:
        return _text(messages[0])
    return "\n".join(f"{message['role']}: {_text(message)}" for message in messages)


def _text(message: Json) -> str:
    content: Any = message.get("content") or []
    parts = [content] if isinstance(content, str) else [p.get("text", p) for p in objects(content)]
    parts += objects(message.get("tool_calls"))
    return "\n".join(p if isinstance(p, str) else msgspec.json.encode(p).decode() for p in parts)
