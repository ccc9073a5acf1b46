import base64
from collections import Counter

from nymgate.providers.translation import schemas
from nymgate.providers.translation.conversation import arrange
from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.messages.blocks import escape_id, tool_input
from nymgate.providers.translation.messages.seals import Prompt
from nymgate.providers.translation.messages.write_tools import write_tool_choice, write_tools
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
    Turn,
    present,
)
from nymgate.providers.translation.tools import to_json

# `thinking: disabled` is refused by the models that always think, so `none` is the least effort.
_EFFORTS = {"none": "low", "minimal": "low"}


def write_request(request: Request, default_max_tokens: int) -> tuple[Json, Prompt]:
    """The body, and the prompt with which to seal the answer's thinking."""
    if not all(stop.strip() for stop in request.stop):
        raise Untranslatable("stop", "each sequence must hold more than white space")
    system, turns = arrange(request, _sendable)
    output: Json = present(effort=request.effort and _EFFORTS.get(request.effort, request.effort))
    if wanted := request.format:
        if wanted.description:
            system.append(f"The answer's format: {wanted.description}")
        if wanted.schema and schemas.anthropic_can_enforce(wanted.schema):
            schema = schemas.for_anthropic(wanted.schema)
            output["format"] = {"type": "json_schema", "schema": schema}
        else:
            system.append(_ask_for_json(wanted))

    # Signed thinking is bound to these fields, and to the messages before it.
    body = present(
        model=request.model,
        metadata={"user_id": request.user} if request.user else None,
        system=[{"type": "text", "text": text} for text in system] or None,
        tools=write_tools(request) or None,
    )
    prompt = Prompt()
    prompt.extend(body)
    body |= present(
        messages=_Transcript(prompt).write(turns),
        max_tokens=request.max_tokens or default_max_tokens,
        tool_choice=write_tool_choice(request) if request.tools else None,
        output_config=output or None,
        stop_sequences=request.stop or None,
        stream=request.stream or None,
        **_thinking_or_sampling(request),
    )
    # OpenAI's clients count on caching without asking. Writing costs extra, so wait for a sign
    # that the prompt will come again.
    if request.wants_cache or request.cache_key or len(turns) > 1:
        body["cache_control"] = {"type": "ephemeral"}
    return body, prompt


def _sendable(part: Part) -> bool:
    """Anthropic rejects blank text, and thinking that is not signed."""
    if isinstance(part, Text):
        return bool(part.text) and not part.text.isspace()
    return not isinstance(part, Reasoning) or bool(part.seal)


class _Transcript:
    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._uses: Counter[str] = Counter()

    def write(self, turns: list[Turn]) -> list[Json]:
        messages: list[Json] = []
        for turn in turns:
            if content := list(filter(None, map(self._block, turn.parts))):
                messages.append({"role": turn.role, "content": content})
                self._prompt.extend(content)
        return messages

    def _block(self, part: Part) -> Json | None:
        match part:
            case Text():
                return {"type": "text", "text": part.text}
            case ToolCall():
                self._uses[part.id] += 1
                call_id, arguments = self._id(part.id), tool_input(part.arguments)
                return {"type": "tool_use", "id": call_id, "name": part.name, "input": arguments}
            case ToolResult():
                result: Json = {"type": "tool_result", "tool_use_id": self._id(part.call_id)}
                content = [self._block(inner) for inner in part.parts if _sendable(inner)]
                return result | {"content": content} if content else result
            case Reasoning():
                return self._prompt.replay(part)
            case Media():
                return present(type=part.kind, source=_source(part), title=part.filename)

    def _id(self, call_id: str) -> str:
        """Anthropic wants each call's id to be unique; other providers reuse theirs."""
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


def _ask_for_json(wanted: Format) -> str:
    order = "Answer with one JSON object and nothing else: no prose and no code fence."
    return (
        f"{order} It must match this schema: {to_json(wanted.schema)}" if wanted.schema else order
    )
