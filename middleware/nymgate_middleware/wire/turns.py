"""The three conversational APIs as turns of text, for layers that read or continue a dialogue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Api, objects
from nymgate_middleware.wire.routes import Route
from nymgate_middleware.wire.shape import Json

_CONVERSATIONAL = ("chat", "responses", "messages")
_TEXT_PARTS = ("text", "input_text", "output_text")
# What the gateway, Claude Code and Codex add in the user's role.
_NOTES = ("<gateway-note>", "<system-reminder>", "<environment_context>")


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Ending(Enum):
    COMPLETE = auto()
    REFUSAL = auto()
    TOOL_CALL = auto()
    # By length, by a failure, or because it is still being written in the background.
    CUT_OFF = auto()


class Said(NamedTuple):
    """One choice of an answer. Reasoning is no part of its text."""

    text: str
    ending: Ending


def converses(route: Route | None) -> bool:
    """Whether a call on this route asks a model for the next turn."""
    return route is not None and route.main and route.api.name in _CONVERSATIONAL


def texts_of(content: Any) -> list[str]:
    """The text of a message's content, which is a string or a list of parts."""
    if type(content) is str:
        return [content] if content else []
    texts = (part.get("text") for part in objects(content) if part.get("type") in _TEXT_PARTS)
    return [text for text in texts if type(text) is str and text]


def last_user_texts(body: Json, api: Api) -> list[str]:
    """The texts of the newest turn that the user wrote, which a tool's result or a note is not."""
    for message in reversed(_messages(body, api)):
        if type(message) is dict and message.get("role") == "user":
            texts = texts_of(message.get("content"))
            if written := [text for text in texts if not text.startswith(_NOTES)]:
                return written
    return []


def last_user_text(body: Json, api: Api) -> str:
    return "\n".join(last_user_texts(body, api))


def transcript(body: Json, api: Api) -> Iterator[tuple[str, str]]:
    """Each text of the instructions, the turns and the tools' results, with its role."""
    instructions = body.get("system" if api.name == "messages" else "instructions")
    yield from (("system", text) for text in texts_of(instructions))
    for message in objects(_messages(body, api)):
        content = message.get("content")
        results = [part.get("content") for part in objects(content) if "tool_use_id" in part]
        for result in (*results, message.get("output")):
            yield from (("tool", text) for text in texts_of(result))
        yield from ((str(message.get("role")), text) for text in texts_of(content))


def note(text: str) -> Turn:
    """The gateway's own words to a model, marked so that `auto` still routes by the user's."""
    return Turn("user", f"<gateway-note>\n{text}\n</gateway-note>")


def with_turns(body: Json, api: Api, *turns: Turn) -> Json:
    """A request that goes on after `turns`. `body` is left as it is, and shares its parts."""
    added = [{"role": role, "content": text} for role, text in turns]
    return {**body, api.conversation: [*_messages(body, api), *added]}


def read_answer(answer: Json, api: Api) -> list[Said]:
    """What each choice of a whole answer says. Only chat can have more than one."""
    if api.name == "chat":
        return [_read_choice(choice) for choice in objects(answer.get("choices"))]
    return [_read_response(answer) if api.name == "responses" else _read_message(answer)]


def read_stream(events: Iterable[Event], api: Api) -> list[Said]:
    """As `read_answer`, from all the events of a stream."""
    data = [event.json for event in events if event.json]
    if api.name == "chat":
        return _read_chunks(data)
    if api.name == "messages":
        return [_read_message_events(data)]
    responses = objects([event.get("response") for event in data])
    return [_read_response(responses[-1] if responses else {})]


def _messages(body: Json, api: Api) -> list[Any]:
    conversation = body.get(api.conversation)
    if type(conversation) is str:
        return [{"role": "user", "content": conversation}]
    return conversation if type(conversation) is list else []


def _read_choice(choice: Json) -> Said:
    [message] = objects([choice.get("message")]) or [{}]
    text = "".join(texts_of(message.get("content")))
    finish = choice.get("finish_reason")
    if message.get("refusal") or finish == "content_filter":
        return Said(text, Ending.REFUSAL)
    # Gemini finishes a tool call with `stop`.
    if message.get("tool_calls") or message.get("function_call"):
        return Said(text, Ending.TOOL_CALL)
    # Mistral has `model_length`, and DeepSeek `insufficient_system_resource`.
    cut_off = finish in ("length", "model_length", "insufficient_system_resource", "error")
    return Said(text, Ending.CUT_OFF if cut_off else Ending.COMPLETE)


def _read_chunks(chunks: list[Json]) -> list[Said]:
    choices: defaultdict[str, Json] = defaultdict(lambda: {"message": {"content": []}})
    for chunk in chunks:
        for piece in objects(chunk.get("choices")):
            choice = choices[str(piece.get("index", 0))]
            choice["finish_reason"] = piece.get("finish_reason") or choice.get("finish_reason")
            for delta in objects([piece.get("delta")]):
                texts = texts_of(delta.get("content"))
                choice["message"]["content"] += [{"type": "text", "text": t} for t in texts]
                choice["message"] |= {k: v for k, v in delta.items() if v and k != "content"}
    return [_read_choice(choice) for choice in choices.values()]


def _read_response(response: Json) -> Said:
    output = objects(response.get("output"))
    messages = [item for item in output if item.get("type") == "message"]
    # Commentary precedes the answer proper, as a message of its own.
    final = [item for item in messages if item.get("phase") != "commentary"][-1:]
    parts = [part for item in final for part in objects(item.get("content"))]
    text = "".join(texts_of(parts))
    if any(part.get("type") == "refusal" for part in parts):
        return Said(text, Ending.REFUSAL)
    if any(map(_awaits_caller, output)):
        return Said(text, Ending.TOOL_CALL)
    complete = "output" in response and response.get("status") in ("completed", None)
    return Said(text, Ending.COMPLETE if complete else Ending.CUT_OFF)


def _awaits_caller(item: Json) -> bool:
    # A tool that the provider runs itself, such as web search, has no `call_id` to answer to.
    if item.get("type") == "mcp_approval_request":
        return True
    is_call = str(item.get("type")).endswith("_call") and bool(item.get("call_id"))
    return is_call and item.get("execution") != "server"


def _read_message(message: Json) -> Said:
    blocks = objects(message.get("content"))
    # What precedes the provider's own tool use is commentary.
    results = [at for at, block in enumerate(blocks) if "tool_use_id" in block]
    text = "".join(texts_of(blocks[results[-1] :] if results else blocks))
    reason = message.get("stop_reason")
    if reason == "refusal":
        return Said(text, Ending.REFUSAL)
    if reason == "tool_use" or any(block.get("type") == "tool_use" for block in blocks):
        return Said(text, Ending.TOOL_CALL)
    complete = reason in ("end_turn", "stop_sequence", "schema_enforcement_failed", None)
    return Said(text, Ending.COMPLETE if complete else Ending.CUT_OFF)


def _read_message_events(events: list[Json]) -> Said:
    message: Json = {"content": [], "stop_reason": "unfinished"}
    for event in events:
        for part in objects([event.get("content_block"), event.get("delta")]):
            if event.get("type") == "message_delta":
                message["stop_reason"] = part.get("stop_reason")
            elif part.get("type") == "text_delta":
                message["content"].append({**part, "type": "text"})
            else:
                message["content"].append(part)
    return _read_message(message)
