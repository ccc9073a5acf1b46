"""Tells an answer from what only looks like the start of one. Until then, another may be tried."""

from typing import Any

import msgspec

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Api, objects
from nymgate_middleware.wire.routes import Route
from nymgate_middleware.wire.shape import Json

_ANSWER_FIELD = {
    "chat": "choices",
    "completions": "choices",
    "messages": "content",
    "responses": "output",
    "embeddings": "data",
    "moderations": "results",
}
# These may rightly be empty: a model can end its turn without a word.
_MAY_BE_EMPTY = ("content", "output")
_OPENING_EVENTS = ("message_start", "response.created", "response.in_progress", "response.queued")
_ABSENT = msgspec.Raw(b"null")


class Summary(msgspec.Struct):
    """All that is read of a whole answer. A large list of vectors is skipped, not built."""

    usage: Any = None
    error: Any = None
    object: Any = None
    choices: msgspec.Raw = _ABSENT
    content: msgspec.Raw = _ABSENT
    output: msgspec.Raw = _ABSENT
    data: msgspec.Raw = _ABSENT
    results: msgspec.Raw = _ABSENT

    def answers(self, route: Route) -> bool:
        if not route.main:
            return True
        name = _ANSWER_FIELD[route.api.name]
        start = b"".join(bytes(memoryview(getattr(self, name))[:64]).split())
        return start.startswith(b"[{") or (name in _MAY_BE_EMPTY and start == b"[]")


summarise = msgspec.json.Decoder(Summary).decode


def begins_answer(api: Api, event: Event) -> bool:
    """False for keep-alives, for what opens a stream, and for an end marker that says nothing."""
    if not event.data or event.name in ("ping", "message_stop"):
        return False
    if (data := event.json) is None:
        if api.ends_stream(event):
            return False
        raise ValueError("an event is not JSON")
    if api.names_events:
        return _carries_output(data)
    return any(
        choice.get("finish_reason") or choice.get("text") or _says_something(choice.get("delta"))
        for choice in objects(data.get("choices"))
    )


def _carries_output(data: Json) -> bool:
    kind = data.get("type")
    if kind in _OPENING_EVENTS:
        # The id of a background response is all that its caller may be waiting for.
        return isinstance(data.get("response"), dict) and bool(data["response"].get("background"))
    opened = data.get("content_block") or data.get("part") or data.get("item")
    if isinstance(opened, dict) and opened.get("type") in ("text", "output_text", "message"):
        return bool(opened.get("text") or opened.get("content"))
    return kind is not None


def _says_something(delta: Any) -> bool:
    return isinstance(delta, dict) and any(value for name, value in delta.items() if name != "role")
