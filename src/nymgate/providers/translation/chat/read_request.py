from typing import Any, Literal

from msgspec import Struct

from nymgate.providers.translation import tools
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.fields import Positive, parse
from nymgate.providers.translation.neutral import (
    Effort,
    Format,
    Json,
    Media,
    Part,
    Request,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
)

_HINTS = {
    *("metadata", "store", "service_tier", "stream_options", "seed", "prediction", "verbosity"),
    *("prompt_cache_options", "prompt_cache_retention"),
}
_DEFAULTS = {
    "n": 1,
    "logprobs": False,
    "top_logprobs": 0,
    "logit_bias": {},
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "modalities": ["text"],
}


class _Text(Struct, tag="text"):
    text: str
    cache_control: Any = None
    prompt_cache_breakpoint: Any = None


class _Refusal(Struct, tag="refusal"):
    refusal: str


class _ImageUrl(Struct):
    url: str


class _Image(Struct, tag="image_url"):
    image_url: _ImageUrl | str


class _FileData(Struct):
    file_data: str | None = None
    filename: str | None = None


class _File(Struct, tag="file"):
    file: _FileData


class _Function(Struct):
    """A definition, a call or a choice: each uses some of the fields."""

    name: str
    description: str | None = None
    parameters: Json | None = None
    strict: bool | None = None
    arguments: str = ""


class _Tool(Struct, tag="function"):
    function: _Function


class _Call(Struct, tag="function"):
    id: str
    function: _Function


class _AllowedTools(Struct):
    mode: Literal["auto", "required"]
    tools: list[_Tool]


class _Allowed(Struct, tag="allowed_tools"):
    allowed_tools: _AllowedTools


class _Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Text | _Refusal | _Image | _File] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    audio: Any = None
    function_call: Any = None


class _Schema(Struct):
    schema: Json | None = None
    description: str | None = None


class _Format(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class _Body(Struct):
    model: str
    messages: list[_Message]
    tools: list[_Tool] = []
    tool_choice: Literal["auto", "none", "required"] | _Tool | _Allowed = "auto"
    parallel_tool_calls: bool = True
    response_format: _Format | None = None
    reasoning_effort: Effort | None = None
    max_completion_tokens: Positive | None = None
    max_tokens: Positive | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: str | list[str] = []
    stream: bool = False
    user: str | None = None
    safety_identifier: str | None = None
    prompt_cache_key: str | None = None


def read_request(raw: Json) -> Request:
    body = parse(raw, _Body, hints=_HINTS, defaults=_DEFAULTS)
    request = Request(
        model=body.model,
        turns=[_turn(message, f"messages[{i}]") for i, message in enumerate(body.messages)],
        tools=tools.by_provider_name(_tool(tool.function) for tool in body.tools),
        parallel_calls=body.parallel_tool_calls,
        format=_format(body.response_format),
        effort=body.reasoning_effort,
        show_reasoning=True,
        max_tokens=body.max_completion_tokens or body.max_tokens,
        temperature=body.temperature,
        top_p=body.top_p,
        stop=[body.stop] if isinstance(body.stop, str) else body.stop,
        stream=body.stream,
        user=body.safety_identifier or body.user,
        cache_key=body.prompt_cache_key,
        wants_cache=any(map(_marks_cache, body.messages)),
    )
    match body.tool_choice:
        case _Tool(function):
            tools.force(request, function.name)
        case _Allowed(allowed):
            tools.allow_only(request, [tools.provider_name(t.function.name) for t in allowed.tools])
            tools.choose(request, allowed.mode)
        case mode:
            tools.choose(request, mode)
    return request


def _turn(message: _Message, field: str) -> Turn:
    if message.audio is not None:
        raise Untranslatable(f"{field}.audio", "audio has no equivalent there, so leave it out")
    if message.function_call is not None:
        raise Untranslatable(f"{field}.function_call", "use `tool_calls` instead")
    content = _content(message, field)
    if message.role == "tool":
        if not message.tool_call_id:
            raise Untranslatable(f"{field}.tool_call_id", "it is required, so add it")
        return Turn("user", [ToolResult(message.tool_call_id, content)])
    parts: list[Part] = [*content]
    if message.role == "user":
        return Turn("user", [Text(f"{message.name}:"), *parts] if message.name else parts)
    if message.role != "assistant":
        return Turn("system", parts)
    if message.refusal:
        parts.append(Text(message.refusal))
    for call in message.tool_calls or ():
        name = tools.provider_name(call.function.name)
        parts.append(ToolCall(call.id, name, call.function.arguments))
    return Turn("assistant", parts)


def _content(message: _Message, field: str) -> list[Text | Media]:
    if isinstance(message.content, str):
        return [Text(message.content)]
    parts: list[Text | Media] = []
    for index, part in enumerate(message.content or ()):
        place = f"{field}.content[{index}]"
        match part:
            case _Text(text) | _Refusal(text):
                parts.append(Text(text))
            case _ if message.role not in ("user", "tool"):
                raise Untranslatable(place, "move images and files to a user message")
            case _Image(image):
                parts.append(Media("image", image if isinstance(image, str) else image.url, place))
            case _File(file) if file.file_data:
                parts.append(Media.document(file.file_data, place, file.filename))
            case _:
                raise Untranslatable(f"{place}.file", "send `file_data` instead of a file id")
    return parts


def _marks_cache(message: _Message) -> bool:
    return isinstance(message.content, list) and any(
        isinstance(part, _Text) and (part.cache_control or part.prompt_cache_breakpoint)
        for part in message.content
    )


def _tool(function: _Function) -> Tool:
    return Tool(function.name, function.description, function.parameters, bool(function.strict))


def _format(wanted: _Format | None) -> Format | None:
    if wanted is None or wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return Format()
    if wanted.json_schema is None:
        raise Untranslatable("response_format.json_schema", "it is required, so add it")
    return Format(wanted.json_schema.schema, description=wanted.json_schema.description)
