from nymgate.providers.translation.messages.blocks import escape_id, tool_input
from nymgate.providers.translation.neutral import (
    Answer,
    Json,
    Output,
    Reasoning,
    Request,
    Text,
    ToolCall,
    Usage,
)
from nymgate.providers.translation.relay import new_id

_STOPS = {"end": "end_turn", "tools": "tool_use", "length": "max_tokens", "refusal": "refusal"}


class MessagesWriter:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._id = new_id("msg_")

    def whole(self, answer: Answer) -> Json:
        return {
            "id": self._id,
            "type": "message",
            "role": "assistant",
            "model": answer.model,
            "content": list(map(self._block, answer.parts)),
            "stop_reason": _STOPS[answer.stop],
            "stop_sequence": None,
            "usage": _usage(answer.usage),
        }

    def begin(self, answer: Answer) -> list[Json]:
        return [{"type": "message_start", "message": self.whole(answer) | {"stop_reason": None}}]

    def open(self, answer: Answer) -> list[Json]:
        part = answer.parts[-1]
        # A signature follows the thinking, as a delta.
        block = self._block(Reasoning() if isinstance(part, Reasoning) else part)
        return [_block_event("start", answer, content_block=block)]

    def delta(self, answer: Answer, piece: str) -> list[Json]:
        match answer.parts[-1]:
            case Text():
                delta = {"type": "text_delta", "text": piece}
            case Reasoning():
                delta = {"type": "thinking_delta", "thinking": piece}
            case ToolCall():
                delta = {"type": "input_json_delta", "partial_json": piece}
        return [_block_event("delta", answer, delta=delta)]

    def close(self, answer: Answer) -> list[Json]:
        part = answer.parts[-1]
        stop = _block_event("stop", answer)
        if isinstance(part, Reasoning) and part.seal:
            signature = {"type": "signature_delta", "signature": part.seal}
            return [_block_event("delta", answer, delta=signature), stop]
        return [stop]

    def end(self, answer: Answer) -> list[Json | None]:
        delta = {"stop_reason": _STOPS[answer.stop], "stop_sequence": None}
        return [
            {"type": "message_delta", "delta": delta, "usage": _usage(answer.usage)},
            {"type": "message_stop"},
        ]

    def _block(self, part: Output) -> Json:
        match part:
            case Text():
                return {"type": "text", "text": part.text}
            case Reasoning():
                return {"type": "thinking", "thinking": part.text, "signature": part.seal}
            case ToolCall():
                return {
                    "type": "tool_use",
                    "id": escape_id(part.id),
                    "name": self._request.called(part).name,
                    "input": tool_input(part.arguments),
                }


def _block_event(stage: str, answer: Answer, **fields: Json) -> Json:
    return {"type": f"content_block_{stage}", "index": len(answer.parts) - 1, **fields}


def _usage(usage: Usage | None) -> Json:
    """Clients require the counts, so those that are not yet known, or never reported, are 0."""
    usage = usage or Usage()
    return {
        "input_tokens": max(usage.input - usage.cached - usage.cache_written, 0),
        "cache_read_input_tokens": usage.cached,
        "cache_creation_input_tokens": usage.cache_written,
        "output_tokens": usage.output,
        "output_tokens_details": {"thinking_tokens": usage.reasoning},
    }
