import hashlib

from nymgate.providers.translation.chat import seals
from nymgate.providers.translation.conversation import arrange
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.neutral import (
    Format,
    Json,
    Media,
    Part,
    Reasoning,
    Request,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    present,
)
from nymgate.providers.translation.schemas import openai_can_enforce
from nymgate.providers.translation.tools import object_schema

# Most chat providers know only low, medium and high.
_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}
_IDENTIFIER_LIMIT = 64


def write_request(request: Request) -> Json:
    system, turns = arrange(request, _sendable)
    messages: list[Json] = [{"role": "system", "content": "\n\n".join(system)}] if system else []
    for turn in turns:
        messages += _from_user(turn.parts) if turn.role == "user" else _from_assistant(turn.parts)
    body = present(
        model=request.model,
        messages=messages,
        response_format=request.format and _format(request.format),
        reasoning_effort=request.effort and _EFFORTS.get(request.effort, request.effort),
        max_completion_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
        stop=request.stop or None,
        user=_identifier(request.user),
        prompt_cache_key=_identifier(request.cache_key),
    )
    if request.tools:
        body["tools"] = [_tool(name, tool) for name, tool in request.tools.items()]
        if request.forced_tool:
            body["tool_choice"] = {"type": "function", "function": {"name": request.forced_tool}}
        elif request.tool_choice != "auto":
            body["tool_choice"] = request.tool_choice
        if not request.parallel_calls:
            body["parallel_tool_calls"] = False
    if request.stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def _sendable(part: Part) -> bool:
    return not isinstance(part, Text) or bool(part.text)


def _from_user(parts: list[Part]) -> list[Json]:
    messages: list[Json] = []
    content: list[Text | Media] = []
    for part in parts:
        if isinstance(part, ToolResult):
            text = "\n\n".join([p.text for p in part.parts if isinstance(p, Text)])
            # A tool message holds only text, so its media follow in a user message.
            if media := [p for p in part.parts if isinstance(p, Media)]:
                content += [Text(f"Attached to the result of tool call {part.call_id}:"), *media]
                text = text or "The result is attached to the next message."
            text = f"Error: {text}" if part.failed else text
            messages.append({"role": "tool", "tool_call_id": part.call_id, "content": text})
        elif isinstance(part, Text | Media):
            content.append(part)
    if content:
        messages.append({"role": "user", "content": _content(content)})
    return messages


def _content(parts: list[Text | Media]) -> str | list[Json]:
    """A string wherever possible: some providers take nothing else."""
    texts = [part.text for part in parts if isinstance(part, Text)]
    return "\n\n".join(texts) if len(texts) == len(parts) else list(map(_part, parts))


def _part(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if part.kind == "image":
        return {"type": "image_url", "image_url": present(url=part.url, detail=part.detail)}
    if not part.url.startswith("data:"):
        raise Untranslatable(part.field, "send the document's content instead of its URL")
    file = {"file_data": part.url, "filename": part.filename or "document.pdf"}
    return {"type": "file", "file": file}


def _from_assistant(parts: list[Part]) -> list[Json]:
    texts: list[str] = []
    thoughts: list[str] = []
    sealed: list[Reasoning] = []
    calls: list[Json] = []
    for part in parts:
        if isinstance(part, Text):
            texts.append(part.text)
        elif isinstance(part, ToolCall):
            function = {"name": part.name, "arguments": part.arguments or "{}"}
            calls.append({"id": part.id, "type": "function", "function": function})
        elif isinstance(part, Reasoning):
            if part.seal:
                sealed.append(part)
            else:
                thoughts.append(part.text)

    message: Json = {"role": "assistant", "content": "\n\n".join(texts)}
    if calls:
        message |= {"content": message["content"] or None, "tool_calls": calls}
    if thoughts:
        message["reasoning_content"] = "".join(thoughts)
    if sealed:
        signatures = seals.call_signatures(sealed)
        for call in calls:
            if signature := signatures.get(call["id"]):
                call["extra_content"] = {"google": {"thought_signature": signature}}
        if details := seals.details(sealed):
            message["reasoning_details"] = details
    # Providers reject a message with nothing but reasoning, which a cut-off answer leaves behind.
    return [message] if texts or calls else []


def _tool(name: str, tool: Tool) -> Json:
    schema = object_schema(tool)
    function = present(name=name, description=tool.description, parameters=schema)
    if tool.strict and openai_can_enforce(schema):
        function["strict"] = True
    return {"type": "function", "function": function}


def _format(wanted: Format) -> Json:
    if wanted.schema is None:
        return {"type": "json_object"}
    schema = present(
        name=wanted.name,
        description=wanted.description,
        schema=wanted.schema,
        strict=wanted.strict and openai_can_enforce(wanted.schema),
    )
    return {"type": "json_schema", "json_schema": schema}


def _identifier(value: str | None) -> str | None:
    if value and len(value) > _IDENTIFIER_LIMIT:
        return hashlib.sha256(value.encode()).hexdigest()
    return value
