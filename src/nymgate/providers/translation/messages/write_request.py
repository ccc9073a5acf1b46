import base64
from collections import Counter

from nymgate.providers.translation import schemas
from nymgate.providers.translation.conversation import arrange
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.messages.blocks import (
    REDACTED_SEAL,
    THINKING_SEAL,
    escape_id,
    tool_input,
)
from nymgate.providers.translation.neutral import (
    Format,
    Json,
    Media,
    Part,
    Reasoning,
    Request,
    Text,
    ToolCall,
    ToolResult,
    present,
)
from nymgate.providers.translation.tools import object_schema, to_json

# `thinking: disabled` is refused by the models that always think, so `none` is the least effort.
_EFFORTS = {"none": "low", "minimal": "low"}
# What Anthropic compiles for one request, over all of its strict tools.
_MOST_STRICT_TOOLS, _MOST_OPTIONAL, _MOST_UNIONS = 20, 24, 16


def write_request(request: Request, default_max_tokens: int) -> Json:
    system, turns = arrange(request, _sendable)
    blocks = _Blocks()
    messages = [{"role": t.role, "content": list(map(blocks.write, t.parts))} for t in turns]
    output: Json = present(effort=request.effort and _EFFORTS.get(request.effort, request.effort))
    if wanted := request.format:
        if wanted.description:
            system.append(f"The answer's format: {wanted.description}")
        if wanted.schema and schemas.anthropic_can_enforce(wanted.schema):
            schema = schemas.for_anthropic(wanted.schema)
            output["format"] = {"type": "json_schema", "schema": schema}
        else:
            system.append(_ask_for_json(wanted))
    if not all(stop.strip() for stop in request.stop):
        raise Untranslatable("stop", "each sequence must hold more than white space")

    body = present(
        model=request.model,
        max_tokens=request.max_tokens or default_max_tokens,
        system=[{"type": "text", "text": text} for text in system] or None,
        messages=messages,
        output_config=output or None,
        stop_sequences=request.stop or None,
        metadata={"user_id": request.user} if request.user else None,
        stream=request.stream or None,
        **_thinking_or_sampling(request),
    )
    if request.tools:
        body |= present(tools=_tools(request), tool_choice=_tool_choice(request))
    # OpenAI's clients count on caching without asking. Writing costs extra, so wait for a sign
    # that the prompt will come again.
    if request.wants_cache or request.cache_key or len(turns) > 1:
        body["cache_control"] = {"type": "ephemeral"}
    return body


def _sendable(part: Part) -> bool:
    """Anthropic rejects blank text, and thinking that it has not signed."""
    if isinstance(part, Text):
        return bool(part.text) and not part.text.isspace()
    return not isinstance(part, Reasoning) or part.seal.startswith((THINKING_SEAL, REDACTED_SEAL))


class _Blocks:
    """Writes parts in order, numbering any call id that another provider has used twice."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def write(self, part: Part) -> Json:
        match part:
            case Text():
                return {"type": "text", "text": part.text}
            case ToolCall():
                self._uses[part.id] += 1
                call_id, arguments = self._id(part.id), tool_input(part.arguments)
                return {"type": "tool_use", "id": call_id, "name": part.name, "input": arguments}
            case ToolResult():
                result: Json = {"type": "tool_result", "tool_use_id": self._id(part.call_id)}
                content = [self.write(inner) for inner in part.parts if _sendable(inner)]
                return result | {"content": content} if content else result
            case Reasoning() if part.seal.startswith(REDACTED_SEAL):
                return {"type": "redacted_thinking", "data": part.seal.removeprefix(REDACTED_SEAL)}
            case Reasoning():
                signature = part.seal.removeprefix(THINKING_SEAL)
                return {"type": "thinking", "thinking": part.text, "signature": signature}
            case Media():
                return present(type=part.kind, source=_source(part), title=part.filename)

    def _id(self, call_id: str) -> str:
        uses = self._uses[call_id]
        return escape_id(f"{call_id}--{uses}" if uses > 1 else call_id)


def _source(media: Media) -> Json:
    if not media.url.startswith("data:"):
        return {"type": "url", "url": media.url}
    header, _, data = media.url.partition(",")
    media_type = header.removeprefix("data:").partition(";")[0].lower()
    if not header.endswith(";base64"):
        raise Untranslatable(media.field, "a data URL must be in base64")
    if media.kind == "image" or media_type == "application/pdf":
        media_type = media_type.replace("image/jpg", "image/jpeg")
        return {"type": "base64", "media_type": media_type, "data": data}
    try:
        text = base64.b64decode(data).decode()
    except ValueError:
        raise Untranslatable(media.field, "a document must be a PDF or UTF-8 text") from None
    return {"type": "text", "media_type": "text/plain", "data": text}


def _thinking_or_sampling(request: Request) -> Json:
    """Thinking goes with neither sampling parameters nor a forced tool.

    It is adaptive because that mode alone lets a tool loop go on without its earlier thinking,
    which a chat client has nowhere to keep.
    """
    if request.effort not in (None, "none") and request.tool_choice != "required":
        display = "summarized" if request.show_reasoning else None
        return {"thinking": present(type="adaptive", display=display)}
    # Models take one of the two at most, and temperature only up to the default of 1.
    if request.temperature is not None and request.temperature < 1:
        return {"temperature": request.temperature}
    return {"top_p": request.top_p} if request.top_p is not None and request.top_p < 1 else {}


def _tools(request: Request) -> list[Json]:
    strict = _strict_tools(request)
    return [
        present(
            name=name,
            description=tool.description,
            input_schema=strict.get(name) or object_schema(tool),
            strict=name in strict or None,
        )
        for name, tool in request.tools.items()
    ]


def _strict_tools(request: Request) -> dict[str, Json]:
    """The schemas of as many strict tools as Anthropic can enforce, first come first served."""
    strict: dict[str, Json] = {}
    optional, unions = _complexity((request.format and request.format.schema) or {})
    for name, tool in request.tools.items():
        if not tool.strict or not schemas.anthropic_can_enforce(object_schema(tool)):
            continue
        schema = schemas.for_anthropic(object_schema(tool))
        more_optional, more_unions = _complexity(schema)
        optional, unions = optional + more_optional, unions + more_unions
        if len(strict) == _MOST_STRICT_TOOLS or optional > _MOST_OPTIONAL or unions > _MOST_UNIONS:
            break
        strict[name] = schema
    return strict


def _complexity(schema: Json) -> tuple[int, int]:
    nodes = list(schemas.subschemas(schema))
    optional = sum(len(schemas.optional_properties(node)) for node in nodes)
    return optional, sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)


def _tool_choice(request: Request) -> Json | None:
    if request.tool_choice == "none":
        return {"type": "none"}
    kind = "tool" if request.forced_tool else "any" if request.tool_choice == "required" else "auto"
    if kind == "auto" and request.parallel_calls:
        return None
    serial = not request.parallel_calls or None
    return present(type=kind, name=request.forced_tool, disable_parallel_tool_use=serial)


def _ask_for_json(wanted: Format) -> str:
    order = "Answer with one JSON object and nothing else: no prose and no code fence."
    return (
        f"{order} It must match this schema: {to_json(wanted.schema)}" if wanted.schema else order
    )
