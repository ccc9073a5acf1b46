import time

from nymgate.providers.translation.neutral import (
    Answer,
    Json,
    Reasoning,
    Request,
    Text,
    ToolCall,
    Usage,
)
from nymgate.providers.translation.relay import new_id

_FINISH = {"end": "stop", "tools": "tool_calls", "length": "length", "refusal": "content_filter"}


class ChatWriter:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._id = new_id("chatcmpl-")
        self._created = int(time.time())
        self._call_index = -1

    def whole(self, answer: Answer) -> Json:
        text = "".join(part.text for part in answer.parts if isinstance(part, Text))
        calls = [self._call(part) for part in answer.parts if isinstance(part, ToolCall)]
        message: Json = {"role": "assistant", "content": text, "refusal": None}
        if thoughts := "".join(p.text for p in answer.parts if isinstance(p, Reasoning)):
            message["reasoning_content"] = thoughts
        if calls:
            message |= {"content": text or None, "tool_calls": calls}
        finish = _FINISH[answer.stop]
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish}
        completion = self._envelope(answer, [choice])
        return completion | {"object": "chat.completion", "usage": _usage(answer.usage)}

    def begin(self, answer: Answer) -> list[Json]:
        return [self._chunk(answer, {"role": "assistant", "content": ""})]

    def open(self, answer: Answer) -> list[Json]:
        part = answer.parts[-1]
        if not isinstance(part, ToolCall):
            return []
        self._call_index += 1
        return [
            self._chunk(answer, {"tool_calls": [{"index": self._call_index} | self._call(part)]})
        ]

    def delta(self, answer: Answer, piece: str) -> list[Json]:
        match answer.parts[-1]:
            case Text():
                return [self._chunk(answer, {"content": piece})]
            case Reasoning():
                return [self._chunk(answer, {"reasoning_content": piece})]
            case ToolCall():
                call = {"index": self._call_index, "function": {"arguments": piece}}
                return [self._chunk(answer, {"tool_calls": [call]})]

    def close(self, answer: Answer) -> list[Json]:
        return []

    def end(self, answer: Answer) -> list[Json | None]:
        usage = self._envelope(answer, []) | {"usage": _usage(answer.usage)}
        return [self._chunk(answer, {}, _FINISH[answer.stop]), usage, None]

    def _call(self, call: ToolCall) -> Json:
        function = {"name": self._request.called(call).name, "arguments": call.arguments}
        return {"id": call.id, "type": "function", "function": function}

    def _chunk(self, answer: Answer, delta: Json, finish: str | None = None) -> Json:
        return self._envelope(answer, [{"index": 0, "delta": delta, "finish_reason": finish}])

    def _envelope(self, answer: Answer, choices: list[Json]) -> Json:
        return {
            "id": self._id,
            "object": "chat.completion.chunk",
            "created": self._created,
            "model": answer.model,
            "choices": choices,
        }


def _usage(usage: Usage | None) -> Json | None:
    if usage is None:
        return None
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {
            "cached_tokens": usage.cached,
            "cache_write_tokens": usage.cache_written,
        },
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }
