"""OpenAI's Responses."""

from dataclasses import replace
from typing import Any

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Api, Channel, Fragment, Required, Usage, count, objects
from nymgate_middleware.wire.parts import (
    ANNOTATION,
    CACHE_HINTS,
    END_USER,
    FUNCTION,
    MEDIA,
    NOTE,
    SAMPLING,
    media_parts,
)
from nymgate_middleware.wire.shape import (
    CREDENTIAL,
    DATA,
    OWN_ID,
    PAYLOAD,
    REFERENCE,
    TEXT,
    TOKEN,
    USER,
    Json,
    OneOf,
    Rule,
    Signed,
    shape,
)
from nymgate_middleware.wire.walk import Walk

# A screenshot can only be an image, so one white pixel stands in for the note.
_BLANK_SCREEN = {
    "type": "computer_screenshot",
    "image_url": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptV"
    "AAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
}
_NOTE_ITEM = {"type": "message", "role": "assistant", "content": NOTE}

_FILES: dict[str, Rule] = dict.fromkeys(
    ("file_id", "file_ids", "container_id", "video_id", "vector_store_ids"), REFERENCE
)
_ANNOTATION = ANNOTATION.plus(**_FILES)
_PART = OneOf(
    replace(
        shape(text=TEXT, refusal=TEXT, annotations=_ANNOTATION, **CACHE_HINTS), annotated="text"
    ),
    {**media_parts("input_text"), "computer_screenshot": replace(MEDIA, stand_in=_BLANK_SCREEN)},
)

_CONTAINER = replace(
    shape(
        network_policy=shape(domain_secrets=shape(value=CREDENTIAL)),
        skills=OneOf(shape("skill_id version"), {"inline": replace(MEDIA, stand_in={})}),
        **_FILES,
    ),
    bare=REFERENCE,
)
_TOOL = FUNCTION.plus(
    authorization=CREDENTIAL,
    headers=CREDENTIAL,
    container=_CONTAINER,
    input_image_mask=replace(MEDIA, stand_in={}),
    # A string here names an operating system.
    environment=replace(_CONTAINER, bare=TEXT),
    **_FILES,
)
# Namespaces, and updates to the list of tools, hold tools in turn.
_TOOL.fields.update(dict.fromkeys(("tools", "definition", "replace", "add"), _TOOL))

_ANY_ITEM = shape(
    "role status phase call_id approval_request_id fingerprint execution",
    id=OWN_ID,
    content=_PART,
    output=_PART,
    name=TEXT,
    namespace=TEXT,
    arguments=DATA,
    input=TEXT,
    code=TEXT,
    action=DATA,
    operation=DATA,
    caller=shape("caller_id"),
    environment=_CONTAINER,
    results=shape(text=TEXT, **_FILES),
    tools=_TOOL,
    **_FILES,
)
_CALL = replace(_ANY_ITEM, by_model=True)
_RESULT = replace(_ANY_ITEM, by_tool=True)
_ENCRYPTED = _CALL.plus(summary=_PART, encrypted_content=TOKEN)
_VIDEO = replace(shape(audio=MEDIA, frames=MEDIA), stand_in={"audio": None, "frames": []})
_CALLS = (
    *("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", "shell_call"),
    *("local_shell_call", "apply_patch_call", "code_interpreter_call", "computer_call"),
    *("web_search_call", "tool_search_call", "program"),
)
_ITEM = OneOf(
    _ANY_ITEM,
    {
        **media_parts("input_text"),
        **dict.fromkeys(_CALLS, _CALL),
        "function_call_output": _RESULT,
        "custom_tool_call_output": _RESULT,
        "computer_call_output": _RESULT,
        "video_read_call_output": _RESULT.plus(output=_VIDEO),
        "image_generation_call": replace(_CALL.plus(result=PAYLOAD), stand_in=_NOTE_ITEM),
        "item_reference": shape(id=REFERENCE),
        # The signature covers the ciphertext alone, so a summary is restored like any answer.
        "reasoning": replace(_ENCRYPTED, signed=Signed(("encrypted_content",))),
        "compaction": replace(_ENCRYPTED, signed=Signed(("encrypted_content",), compaction=True)),
    },
)

_RESPONSE = shape(
    "object created_at completed_at status model store background first_id last_id has_more",
    id=OWN_ID,
    output=_ITEM,
    data=_ITEM,
    instructions=_ITEM,
)

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_PLACE = ("content_index", "summary_index", "command_index")


class _Required(Required, kw_only=True):
    input: str | list[dict[str, Any]] | None = None
    instructions: str | None = None
    tools: list[dict[str, Any]] | None = None
    previous_response_id: str | None = None
    store: bool | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None


class Responses(Api):
    name = "responses"
    required = _Required
    conversation = "input"
    echoes_user = True
    replays_ids = True
    has_ids = True
    names_events = True
    request = shape(
        f"{SAMPLING} max_output_tokens max_tool_calls store background parallel_tool_calls "
        "include truncation top_logprobs prompt_cache_retention",
        input=_ITEM,
        instructions=TEXT,
        tools=_TOOL,
        tool_choice=_TOOL,
        text=shape("verbosity", format=FUNCTION),
        reasoning=shape("effort summary"),
        prompt=shape("id version"),
        previous_response_id=REFERENCE,
        conversation=replace(shape(id=REFERENCE), bare=REFERENCE),
        background_options=shape(continuation_id=REFERENCE),
        prompt_cache_options=shape(comparison_response_id=REFERENCE),
        storage_routing=shape(routing_key=USER),
        **END_USER,
    )
    answer = _RESPONSE
    event = shape(
        "sequence_number item_id output_index obfuscation " + " ".join(_PLACE),
        response=_RESPONSE,
        item=_ITEM,
        part=_PART,
        annotation=_ANNOTATION,
        delta=shape(stdout=TEXT, stderr=TEXT),
        **dict.fromkeys(("text", "refusal", "arguments", "input", "code", "command"), TEXT),
    )

    def walk_request(self, body: Json, walk: Walk) -> Walk:
        for item in objects(body.get("input")):
            # A reference may leave its type out, and is then nothing but an id.
            if type(item.get("id")) is str and not (item.get("type") or item.get("role")):
                walk.references.append(item["id"])
        return super().walk_request(body, walk)

    def is_stored(self, body: Json) -> bool:
        return body.get("store") is not False or bool(body.get("background"))

    def usage(self, reported: Json, earlier: Usage | None) -> Usage:
        details = reported.get("input_tokens_details")
        return Usage(
            prompt=count(reported, "input_tokens"),
            completion=count(reported, "output_tokens"),
            cached=count(details, "cached_tokens"),
            cache_write=count(details, "cache_write_tokens"),
            cache_write_long=count(details, "cache_write_tokens_details", "ttl_12h_tokens"),
            reasoning=count(reported, "output_tokens_details", "reasoning_tokens"),
        )

    def usage_holder(self, data: Json) -> Any:
        return data.get("response")

    def ends_stream(self, event: Event) -> bool:
        return b'"response":' in event.raw and event.name in _LAST_EVENTS

    def fragments(self, data: Json) -> list[Fragment]:
        kind, delta = str(data.get("type")), data.get("delta")
        if not kind.endswith(".delta") or kind == "response.audio.delta":
            return []
        channel = _channel(data, kind.removesuffix(".delta"))
        if type(delta) is dict:
            return [Fragment((*channel, k), delta, k) for k, v in delta.items() if type(v) is str]
        is_data = kind.endswith("arguments.delta")
        return [Fragment(channel, data, "delta", is_data=is_data)] if type(delta) is str else []

    def closes(self, data: Json) -> list[Channel]:
        kind = str(data.get("type"))
        if kind == "response.output_item.done":
            return [(data.get("output_index"),)]
        if kind.endswith("_part.done"):
            return [_channel(data, kind)[:-1]]
        return [_channel(data, kind.removesuffix(".done"))] if kind.endswith(".done") else []

    def annotations(self, data: Json) -> list[tuple[Channel, Any]]:
        if "annotation" not in data:
            return []
        return [(_channel(data, "response.output_text"), [data["annotation"]])]

    def filler(self, channel: Channel, text: str, like: Json) -> Json:
        filler = {**like, "delta": {channel[-1]: text} if type(like["delta"]) is dict else text}
        if "logprobs" in filler:
            filler["logprobs"] = []
        return filler


class InputItems(Responses):
    """The list of a stored response's input. Its ids may be the client's own inventions."""

    replays_ids = False

    def is_stored(self, body: Json) -> bool:
        return False


def _channel(data: Json, stem: str) -> Channel:
    return (data.get("output_index"), *map(data.get, _PLACE), stem)
