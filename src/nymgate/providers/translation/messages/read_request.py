from collections.abc import Sequence

from nymgate.providers.translation import tools
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.fields import parse
from nymgate.providers.translation.messages import request_shape as wire
from nymgate.providers.translation.messages.blocks import unescape_id
from nymgate.providers.translation.neutral import (
    Effort,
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
    Turn,
)

# Claude Code's first system block. It changes between requests, and only Anthropic strips it.
_ATTRIBUTION = "x-anthropic-billing-header:"


def read_request(raw: Json) -> Request:
    body = parse(raw, wire.Body, hints=wire.HINTS, defaults=wire.DEFAULTS)
    if body.messages and body.messages[-1].role == "assistant":
        field = f"messages[{len(body.messages) - 1}]"
        raise Untranslatable(field, "an answer cannot be prefilled there; end with a user message")
    choice = body.tool_choice or wire.ToolChoice()
    schema = (body.output_config and body.output_config.format) or body.output_format
    request = Request(
        model=body.model,
        turns=[_system(body.system), *_turns(body.messages)],
        tools=tools.by_provider_name(map(_tool, body.tools)),
        parallel_calls=not choice.disable_parallel_tool_use,
        format=Format(schema.schema, strict=True) if schema else None,
        effort=_effort(body),
        max_tokens=body.max_tokens,
        temperature=body.temperature,
        top_p=body.top_p,
        stop=body.stop_sequences,
        stream=body.stream,
        user=body.metadata.user_id if body.metadata else None,
    )
    if choice.type == "tool":
        tools.force(request, choice.name)
    else:
        tools.choose(request, "required" if choice.type == "any" else choice.type)
    return request


def _system(system: str | list[wire.TextBlock]) -> Turn:
    if isinstance(system, str):
        return Turn("system", [Text(system)])
    return Turn("system", [Text(b.text) for b in system if not b.text.startswith(_ATTRIBUTION)])


def _turns(messages: list[wire.Message]) -> list[Turn]:
    last_user = max((i for i, message in enumerate(messages) if message.role == "user"), default=0)
    return [
        _turn(message, f"messages[{index}].content")
        for index, message in enumerate(messages)
        if message.clear_at != "next_user_message" or index > last_user
    ]


def _turn(message: wire.Message, field: str) -> Turn:
    if isinstance(message.content, str):
        return Turn(message.role, [Text(message.content)])
    parts: list[Part] = []
    for index, block in enumerate(message.content):
        match message.role, block:
            case _, wire.TextBlock(text):
                parts.append(Text(text))
            case "assistant", wire.ToolUseBlock(call_id, name, arguments):
                name = tools.provider_name(name)
                parts.append(ToolCall(unescape_id(call_id), name, tools.to_json(arguments)))
            case "assistant", wire.ThinkingBlock(text, signature):
                parts.append(Reasoning(text, signature or ""))
            case "assistant", wire.RedactedThinkingBlock():
                pass
            case "user", wire.ToolResultBlock() as result:
                content = _contents(result.content or "", f"{field}[{index}].content")
                failed = result.is_error or result.status == "failed"
                parts.append(ToolResult(unescape_id(result.tool_use_id), content, failed))
            case "user", content_block if isinstance(content_block, wire.Content):
                parts += _content(content_block, f"{field}[{index}]")
            case _:
                reason = f"a message of role `{message.role}` cannot hold this block"
                raise Untranslatable(f"{field}[{index}]", reason)
    return Turn(message.role, parts)


def _contents(blocks: str | Sequence[wire.Content], field: str) -> list[Text | Media]:
    if isinstance(blocks, str):
        return [Text(blocks)]
    return [part for i, block in enumerate(blocks) for part in _content(block, f"{field}[{i}]")]


def _content(block: wire.Content, field: str) -> list[Text | Media]:
    match block:
        case wire.TextBlock(text):
            return [Text(text)]
        case wire.ImageBlock(source):
            return [Media("image", _url(source), field)]
        case wire.ToolReferenceBlock(name):
            return [Text(f"The tool {tools.provider_name(name)} is available.")]
    if block.citations and block.citations.enabled:
        raise Untranslatable(f"{field}.citations", "they have no equivalent there, so disable them")
    if isinstance(block, wire.SearchResultBlock):
        return [Text(f"{block.title} ({block.source})"), *_contents(block.content, field)]
    heading = [Text(text) for text in (block.title, block.context) if text]
    match block.source:
        case wire.TextSource(text):
            return [*heading, Text(text)]
        case wire.ContentSource(content):
            return [*heading, *_contents(content, f"{field}.source.content")]
        case file:
            return [*heading, Media("document", _url(file), field)]


def _url(source: wire.Base64Source | wire.UrlSource) -> str:
    if isinstance(source, wire.UrlSource):
        return source.url
    return f"data:{source.media_type};base64,{source.data}"


def _tool(tool: wire.ClientTool) -> Tool:
    description = tool.description
    if tool.input_examples:
        examples = f"Example inputs: {tools.to_json(tool.input_examples)}"
        description = f"{description}\n\n{examples}" if description else examples
    return Tool(tool.name, description, tool.input_schema, bool(tool.strict))


def _effort(body: wire.Body) -> Effort | None:
    """The latest effort that was set; else the level nearest to the thinking budget."""
    for config in (*(m.output_config for m in reversed(body.messages)), body.output_config):
        if config and config.effort:
            return config.effort
    budget = body.thinking.budget_tokens if body.thinking else None
    if budget is None:
        return None
    return "low" if budget < 4096 else "medium" if budget < 16384 else "high"
