"""One streamed chat completion, made at the top of the stack as any client's would be."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import msgspec
from starlette.types import ASGIApp, Message

from nymgate_middleware.sse import EventParser, parse_object
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.routes import MAIN_ROUTES
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import texts_of

_RETRY_HEADERS = (b"retry-after", b"x-should-retry")

OnText = Callable[[str], Awaitable[None]]


class ChatError(Exception):
    """The stack's refusal, or a provider's, as a client would have received it."""

    def __init__(self, error: Json, status: int, headers: dict[str, str]) -> None:
        super().__init__(error.get("message"))
        self.error = error
        self.status = status
        # Those that say when to try again.
        self.headers = headers


@dataclass
class Completion:
    parts: list[str] = field(default_factory=list)
    calls: dict[object, Json] = field(default_factory=dict)
    # Some providers refuse a tool's result unless this comes back with the call.
    reasoning: list[str] = field(default_factory=list)

    def message(self) -> Json:
        message: Json = {"role": "assistant", "content": "".join(self.parts) or None}
        if self.reasoning:
            message["reasoning_content"] = "".join(self.reasoning)
        return {**message, "tool_calls": list(self.calls.values())}

    def add(self, delta: Json) -> str:
        """Returns the text in `delta`."""
        text = "".join(texts_of(delta.get("content") or delta.get("refusal")))
        self.parts.append(text)
        self.reasoning += texts_of(delta.get("reasoning_content"))
        for piece in objects(delta.get("tool_calls")):
            # Gemini sends each call whole, and without an index.
            place = piece.pop("index", piece.get("id"))
            call = self.calls.setdefault(place, {"function": {"name": "", "arguments": ""}})
            for name, fragment in (piece.pop("function", None) or {}).items():
                if name in call["function"]:
                    call["function"][name] += fragment or ""
            call.update({name: value for name, value in piece.items() if value})
        return text


async def complete(
    app: ASGIApp, headers: dict[bytes, bytes], body: Json, on_text: OnText
) -> Completion:
    route = MAIN_ROUTES["chat"]
    unread = [{"type": "http.request", "body": msgspec.json.encode({**body, "stream": True})}]
    completion, parser = Completion(), EventParser()
    status, refusal = 200, b""
    advice: dict[str, str] = {}

    async def receive() -> Message:
        return unread.pop() if unread else await asyncio.Future[Message]()

    async def send(message: Message) -> None:
        nonlocal status, refusal
        status = message.get("status", status)
        if status != 200:
            refusal += message.get("body", b"")
            given = message.get("headers", ())
            advice.update((k.decode(), v.decode()) for k, v in given if k in _RETRY_HEADERS)
            return
        for event in parser.feed(message.get("body", b"")):
            if (data := event.json or {}).get("error"):
                status, refusal = 502, event.data or b""
            for choice in objects(data.get("choices")):
                if text := completion.add(choice.get("delta") or {}):
                    await on_text(text)

    scope = {
        "type": "http",
        "method": route.method,
        "path": route.path,
        "raw_path": route.path.encode(),
        "query_string": b"",
        "headers": list(headers.items()),
    }
    await app(scope, receive, send)
    if status != 200:
        [error] = objects([(parse_object(refusal) or {}).get("error")]) or [{}]
        unnamed = {"code": "upstream_error", "message": "The call failed."}
        raise ChatError(unnamed | error, status, advice)
    return completion
