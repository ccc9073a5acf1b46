"""OpenAI's Chat Completions."""

import re
from dataclasses import replace
from typing import Annotated, Any

import msgspec

from nymgate_middleware.wire.api import Api, Channel, Fragment, Required, objects
from nymgate_middleware.wire.parts import (
    ANNOTATION,
    CACHE_HINTS,
    END_USER,
    FUNCTION,
    SAMPLING,
    media_parts,
)
from nymgate_middleware.wire.shape import PAYLOAD, REFERENCE, TEXT, Json, OneOf, Signed, shape

_TEXT_PART = shape(text=TEXT, refusal=TEXT, **CACHE_HINTS)
_MISTRAL_THINKING = replace(
    shape("signature closed", thinking=_TEXT_PART), signed=Signed(("signature",))
)
PART = OneOf(_TEXT_PART, {**media_parts("text"), "thinking": _MISTRAL_THINKING})

_GEMINI_SIGNATURE = shape(
    google=replace(shape("thought_signature"), signed=Signed(("thought_signature",)))
)
_DETAIL = Signed(proof=("signature", "data"), covered=("text", "summary"))
_TOOL = shape(
    "id index",
    function=FUNCTION,
    custom=shape(name=TEXT, input=TEXT),
    extra_content=_GEMINI_SIGNATURE,
    **CACHE_HINTS,
)
_STREAMED = ("content", "refusal", "reasoning_content", "reasoning")
_MESSAGE = replace(
    shape(
        "role tool_call_id",
        content=PART,
        refusal=TEXT,
        reasoning_content=TEXT,
        reasoning=TEXT,
        reasoning_details=replace(
            shape("id index format signature data", text=TEXT, summary=TEXT), signed=_DETAIL
        ),
        tool_calls=_TOOL,
        function_call=FUNCTION,
        audio=shape("expires_at", id=REFERENCE, data=PAYLOAD, transcript=TEXT),
        annotations=ANNOTATION,
        extra_content=_GEMINI_SIGNATURE,
    ),
    annotated="content",
)
_BY_MODEL = replace(_MESSAGE, by_model=True)

_Positive = Annotated[int, msgspec.Meta(ge=1)]


class _Message(msgspec.Struct):
    role: str
    content: str | list[Any] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Required(Required, kw_only=True):
    messages: Annotated[list[_Message], msgspec.Meta(min_length=1)]
    tools: list[dict[str, Any]] | None = None
    stream_options: dict[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    n: _Positive | None = None


class Chat(Api):
    name = "chat"
    required = _Required
    conversation = "messages"
    id_keys = re.compile(rb'"(?:file_id|video_id|audio)"')
    request = shape(
        f"{SAMPLING} max_tokens max_completion_tokens frequency_penalty presence_penalty store "
        "logprobs top_logprobs parallel_tool_calls reasoning_effort verbosity modalities",
        messages=_MESSAGE,
        tools=_TOOL,
        tool_choice=_TOOL,
        response_format=shape(json_schema=FUNCTION),
        functions=FUNCTION,
        function_call=FUNCTION,
        stream_options=shape("include_usage include_obfuscation"),
        prediction=shape(content=PART),
        audio=shape("voice format"),
        **END_USER,
    )
    answer = event = shape(
        "id object created model system_fingerprint service_tier obfuscation",
        choices=shape("index finish_reason", message=_BY_MODEL, delta=_BY_MODEL),
    )

    def fragments(self, data: Json) -> list[Fragment]:
        found: list[Fragment] = []
        for choice in objects(data.get("choices")):
            if type(delta := choice.get("delta")) is not dict:
                continue
            at = choice.get("index", 0)
            for name, value in delta.items():
                if type(value) is str:
                    if name in _STREAMED:
                        found.append(Fragment((at, name), delta, name))
                elif value:
                    found += _nested_fragments(at, name, value)
        return found

    def closes(self, data: Json) -> list[Channel]:
        choices = objects(data.get("choices"))
        return [(choice.get("index", 0),) for choice in choices if choice.get("finish_reason")]

    def annotations(self, data: Json) -> list[tuple[Channel, Any]]:
        return [
            ((choice.get("index", 0), "content"), delta["annotations"])
            for choice in objects(data.get("choices"))
            if type(delta := choice.get("delta")) is dict and delta.get("annotations")
        ]

    def filler(self, channel: Channel, text: str, like: Json) -> Json:
        delta: Json
        match channel[1:]:
            case ("tool_calls", index, str(kind), str(key)):
                delta = {"tool_calls": [{"index": index, kind: {key: text}}]}
            case ("reasoning_details", index, str(key)):
                delta = {"reasoning_details": [{"index": index, key: text}]}
            case ("thinking",):
                thinking = [{"type": "text", "text": text}]
                delta = {"content": [{"type": "thinking", "thinking": thinking}]}
            case (str(name), str(key)):
                delta = {name: {key: text}}
            case _:
                delta = {str(channel[1]): text}
        return chunk_like(like, {"index": channel[0], "delta": delta, "finish_reason": None})


def chunk_like(like: Json, choice: Json) -> Json:
    head: Json = {name: like[name] for name in ("id", "object", "created", "model") if name in like}
    return {**head, "choices": [choice]}


def _nested_fragments(at: Any, name: str, value: Any) -> list[Fragment]:
    found = []
    if name == "tool_calls":
        for position, call in enumerate(objects(value)):
            index = call.get("index", position)
            for kind, key in (("function", "arguments"), ("custom", "input")):
                channel = (at, name, index, kind, key)
                found.append(Fragment(channel, call.get(kind, {}), key, is_data=key == "arguments"))
    elif name == "reasoning_details":
        for detail in objects(value):
            for key in (*_DETAIL.proof, *_DETAIL.covered):
                found.append(Fragment((at, name, detail.get("index", 0), key), detail, key, True))
    elif name == "content":
        for part in objects(value):
            found.append(Fragment((at, name), part, "text"))
            found += [Fragment((at, "thinking"), p, "text") for p in objects(part.get("thinking"))]
    elif key := {"function_call": "arguments", "audio": "transcript"}.get(name, ""):
        found.append(Fragment((at, name, key), value, key, is_data=key == "arguments"))
    return [f for f in found if type(f.holder) is dict and type(f.holder.get(f.key)) is str]
