"""Anthropic's Messages."""

from dataclasses import replace
from typing import Annotated, Any

import msgspec

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Api, Channel, Fragment, Required, Usage, count, objects
from nymgate_middleware.wire.parts import CACHE_HINTS, FUNCTION, SAMPLING, media_parts
from nymgate_middleware.wire.shape import (
    CREDENTIAL,
    DATA,
    OWN_ID,
    REFERENCE,
    TEXT,
    TOKEN,
    USER,
    Json,
    OneOf,
    Signed,
    shape,
)

_MEDIA = media_parts("text")
_PLAIN = shape(
    "id tool_use_id is_error encrypted_content encrypted_stdout",
    text=TEXT,
    name=TEXT,
    input=DATA,
    stdout=TEXT,
    stderr=TEXT,
    file_id=REFERENCE,
    caller=shape("tool_id"),
    citations=shape("encrypted_index enabled", cited_text=TEXT, file_id=REFERENCE),
    **CACHE_HINTS,
)
_BLOCK = OneOf(_PLAIN)
_PLAIN.fields["content"] = _BLOCK

_READABLE = _PLAIN.plus(source=shape("media_type", data=TEXT, content=_BLOCK))
_COMPACTION = Signed(("encrypted_content", "signature"), ("content",), compaction=True)
_BLOCK.variants.update(
    _MEDIA,
    document=OneOf(_MEDIA["document"], {"text": _READABLE, "content": _READABLE}, by="source"),
    tool_result=replace(_PLAIN, by_tool=True),
    mcp_tool_result=replace(_PLAIN, by_tool=True),
    thinking=replace(
        shape("signature", thinking=TEXT, **CACHE_HINTS),
        signed=Signed(("signature",), ("thinking",)),
    ),
    redacted_thinking=replace(shape("data", **CACHE_HINTS), signed=Signed(("data",))),
    compaction=replace(
        shape("encrypted_content signature", content=TEXT, **CACHE_HINTS), signed=_COMPACTION
    ),
)

_CONTAINER = replace(shape("expires_at", id=REFERENCE), bare=REFERENCE)
_ANSWER = replace(
    shape("role model stop_reason", id=OWN_ID, content=_BLOCK, container=_CONTAINER), by_model=True
)

# The delta that carries each streamed field.
_DELTAS = {
    "text": "text_delta",
    "partial_json": "input_json_delta",
    "thinking": "thinking_delta",
    "signature": "signature_delta",
    "content": "compaction_delta",
    "encrypted_content": "compaction_delta",
}
_STARTED_BY_TEXT = ("text", "thinking", "compaction")


class _Message(msgspec.Struct):
    role: str
    content: str | list[dict[str, Any]]


class _Required(Required, kw_only=True):
    messages: Annotated[list[_Message], msgspec.Meta(min_length=1)]
    system: str | list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] | None = None
    temperature: float | None = None
    max_tokens: int | None = None


class Messages(Api):
    name = "messages"
    required = _Required
    conversation = "messages"
    has_ids = True
    names_events = True
    request = shape(
        f"{SAMPLING} max_tokens speed inference_geo",
        messages=shape("role", content=_BLOCK),
        system=_BLOCK,
        tools=FUNCTION,
        output_config=shape("effort", format=FUNCTION),
        output_format=FUNCTION,
        tool_choice=FUNCTION,
        thinking=shape("budget_tokens display"),
        metadata=shape(user_id=USER),
        container=_CONTAINER,
        thread=shape(previous_message_id=REFERENCE),
        diagnostics=shape(previous_message_id=REFERENCE),
        mcp_servers=shape(authorization_token=CREDENTIAL, name=TEXT),
        resumption=shape("token"),
        fallback_credit_token=replace(shape("token mode"), bare=TOKEN),
    )
    answer = _ANSWER
    event = replace(
        shape(
            "index",
            message=_ANSWER,
            content_block=_BLOCK,
            delta=shape("stop_reason", container=_CONTAINER, **dict.fromkeys(_DELTAS, TEXT)),
        ),
        by_model=True,
    )

    def is_stored(self, body: Json) -> bool:
        return "thread" in body or "diagnostics" in body

    def usage(self, reported: Json, earlier: Usage | None) -> Usage:
        # Later events repeat cumulative counts, and leave out the ones that did not change.
        earlier = earlier or Usage()
        compactions = [
            part for part in objects(reported.get("iterations")) if part.get("type") == "compaction"
        ]

        def total(*path: str) -> int:
            return sum(count(part, *path) for part in (reported, *compactions))

        cached = total("cache_read_input_tokens") or earlier.cached
        written = total("cache_creation_input_tokens") or earlier.cache_write
        fresh = total("input_tokens") or earlier.prompt - earlier.cached - earlier.cache_write
        long_lived = total("cache_creation", "ephemeral_1h_input_tokens")
        return Usage(
            prompt=fresh + cached + written,
            completion=total("output_tokens") or earlier.completion,
            cached=cached,
            cache_write=written,
            cache_write_long=long_lived or earlier.cache_write_long,
            reasoning=total("output_tokens_details", "thinking_tokens") or earlier.reasoning,
        )

    def usage_holder(self, data: Json) -> Any:
        return data.get("message", data)

    def ends_stream(self, event: Event) -> bool:
        return b"message_stop" in event.raw and event.name == "message_stop"

    def fragments(self, data: Json) -> list[Fragment]:
        if data.get("type") == "content_block_delta":
            holder = data.get("delta")
        else:
            holder = data.get("content_block")
            if type(holder) is dict and holder.get("type") not in _STARTED_BY_TEXT:
                return []
        if type(holder) is not dict:
            return []
        return [
            Fragment(
                (data.get("index"), key),
                holder,
                key,
                signed=key not in ("text", "partial_json"),
                is_data=key == "partial_json",
            )
            for key, value in holder.items()
            if key in _DELTAS and type(value) is str
        ]

    def closes(self, data: Json) -> list[Channel]:
        match data.get("type"):
            case "content_block_stop":
                return [(data.get("index"),)]
            case "message_delta":
                return [()]
        return []

    def filler(self, channel: Channel, text: str, like: Json) -> Json:
        index, key = channel
        delta = {"type": _DELTAS[str(key)], key: text}
        return {"type": "content_block_delta", "index": index, "delta": delta}
