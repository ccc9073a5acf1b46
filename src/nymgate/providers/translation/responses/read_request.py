from typing import Any

from nymgate.providers.translation import tools
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.fields import parse
from nymgate.providers.translation.neutral import (
    Format,
    Json,
    Media,
    Reasoning,
    Request,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
)
from nymgate.providers.translation.responses import request_shape as wire
from nymgate.providers.translation.responses.functions import TOOL_SEARCH, functions, wrap_input

_CIPHERTEXT = "gAAAAA"  # how OpenAI's encrypted content begins


def read_request(raw: Json) -> Request:
    for name in ("previous_response_id", "conversation"):
        if raw.get(name) is not None:
            raise Untranslatable(name, "it stores nothing, so send the whole history as `input`")
    if isinstance(raw.get("input"), list):
        raw = raw | {"input": list(map(_typed, raw["input"]))}
    body = parse(raw, wire.Body, hints=wire.HINTS, defaults=wire.DEFAULTS)
    if "message.output_text.logprobs" in body.include:
        raise Untranslatable("include", "log probabilities are not available, so leave them out")

    offered = functions(body.tools, "tools")
    items = [wire.Message("user", body.input)] if isinstance(body.input, str) else body.input
    turns = [_turn(item, f"input[{index}]", offered) for index, item in enumerate(items)]
    reasoning = body.reasoning or wire.ReasoningOptions()
    request = Request(
        model=body.model,
        turns=[Turn("system", [Text(body.instructions)]), *turns],
        turns_field="input",
        tools=tools.by_provider_name(offered),
        parallel_calls=body.parallel_tool_calls,
        format=_format(body.text.format) if body.text else None,
        effort=reasoning.effort,
        show_reasoning=reasoning.summary not in (None, "none"),
        max_tokens=body.max_output_tokens,
        temperature=body.temperature,
        top_p=body.top_p,
        stream=body.stream,
        user=body.safety_identifier or body.user,
        cache_key=body.prompt_cache_key,
    )
    match body.tool_choice:
        case wire.FunctionChoice(name, namespace):
            tools.force(request, name, namespace)
        case wire.AllowedTools(mode, allowed):
            tools.allow_only(request, [tools.provider_name(t.name, t.namespace) for t in allowed])
            tools.choose(request, mode)
        case choice:
            tools.choose(request, choice)
    return request


def _typed(item: Any) -> Any:
    """Messages and references to stored items may leave out their type."""
    if not isinstance(item, dict) or item.get("type"):
        return item
    return item | {"type": "item_reference" if "id" in item and "role" not in item else "message"}


def _turn(item: wire.Item, field: str, offered: list[Tool]) -> Turn:
    """The item as a turn. Tools that it brings are added to `offered`."""
    match item:
        case wire.Message(role, content):
            parts = _content(content, f"{field}.content", media_allowed=role == "user")
            return Turn("system" if role == "developer" else role, [*parts])
        case wire.FunctionCall(call_id, name, arguments, namespace):
            return _call(call_id, tools.provider_name(name, namespace), arguments)
        case wire.FunctionOutput(call_id, output):
            parts = _content(output, f"{field}.output", media_allowed=True)
            return Turn("user", [ToolResult(call_id, parts)])
        case wire.ReasoningItem(summary, thoughts, seal):
            text = "\n\n".join([thought.text for thought in summary or thoughts or ()])
            return Turn("assistant", [Reasoning(text, seal or "")])
        case wire.CustomCall(call_id, name, text, namespace):
            return _call(call_id, tools.provider_name(name, namespace), wrap_input(text))
        case wire.ToolSearchCall(call_id, query):
            return _call(call_id, TOOL_SEARCH, tools.to_json(query))
        case wire.ToolSearchOutput(call_id, definitions):
            found = functions(definitions, f"{field}.tools")
            offered += found
            names = ", ".join(tools.provider_name(tool.name, tool.namespace) for tool in found)
            result = ToolResult(call_id, [Text(f"Tools found: {names or 'none'}")])
            return Turn("user", [result])
        case wire.AgentMessage(content):
            return Turn("user", [*_content(content, f"{field}.content", media_allowed=True)])
        case wire.AdditionalTools(definitions):
            offered += functions(definitions, f"{field}.tools")
            return Turn("system", [])


def _call(call_id: str, name: str, arguments: str) -> Turn:
    return Turn("assistant", [ToolCall(call_id, name, arguments)])


def _content(content: wire.Content, field: str, *, media_allowed: bool) -> list[Text | Media]:
    if isinstance(content, str):
        return [Text(content)]
    parts: list[Text | Media] = []
    for index, part in enumerate(content):
        place = f"{field}[{index}]"
        match part:
            case wire.Delegated(text) if text.startswith(_CIPHERTEXT):
                raise Untranslatable(place, "only OpenAI can decrypt it, so start a new session")
            case wire.InputText(text) | wire.Refusal(text) | wire.Delegated(text):
                parts.append(Text(text))
            case _ if not media_allowed:
                raise Untranslatable(place, "move images and files to a user message")
            case wire.InputImage(str(url), detail):
                detail = {"auto": None, "original": "high"}.get(detail or "auto", detail)
                parts.append(Media("image", url, place, detail=detail))
            case wire.InputFile(file_data=str(data)):
                parts.append(Media.document(data, place, part.filename))
            case wire.InputFile(file_url=str(url)):
                parts.append(Media("document", url, place, part.filename))
            case _:
                raise Untranslatable(f"{place}.file_id", "send the content instead of a file id")
    return parts


def _format(wanted: wire.TextFormat | None) -> Format | None:
    if wanted is None or wanted.type == "text":
        return None
    if wanted.type == "json_schema" and wanted.schema is None:
        raise Untranslatable("text.format.schema", "it is required, so add it")
    return Format(wanted.schema, wanted.name, wanted.description, bool(wanted.strict))
