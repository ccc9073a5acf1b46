import time
from typing import Any

from nymgate.providers.translation.neutral import (
    Answer,
    Json,
    Output,
    Reasoning,
    Request,
    Text,
    ToolCall,
    Usage,
    present,
)
from nymgate.providers.translation.relay import new_id
from nymgate.providers.translation.responses.functions import unwrap_input
from nymgate.providers.translation.tools import parse_object

_INCOMPLETE = {"length": "max_output_tokens", "refusal": "content_filter"}
# A response repeats these fields of its request; the values are the defaults.
_ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "reasoning": None,
    "temperature": None,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": None,
}


class ResponsesWriter:
    def __init__(self, request: Request, body: Json) -> None:
        self._request = request
        self._echo = _ECHOED | present(**{name: body.get(name) for name in _ECHOED})
        self._id = new_id("")
        self._created = int(time.time())
        self._sequence = -1
        self._items: list[Json] = []
        self._item_id = ""
        self._summary_open = False

    def whole(self, answer: Answer) -> Json:
        reason = _INCOMPLETE.get(answer.stop)
        return self._response(answer) | {
            "status": "incomplete" if reason else "completed",
            "incomplete_details": {"reason": reason} if reason else None,
            "output": self._items,
            "usage": _usage(answer.usage),
        }

    def begin(self, answer: Answer) -> list[Json]:
        return [
            self._event(stage, response=self._response(answer))
            for stage in ("created", "in_progress")
        ]

    def open(self, answer: Answer) -> list[Json]:
        part = answer.parts[-1]
        item = self._item(part, "in_progress")
        self._item_id = item["id"]
        added = self._event("output_item.added", output_index=len(self._items), item=item)
        self._summary_open = False
        if not isinstance(part, Text):
            return [added]
        item["content"] = []
        return [added, self._in_text("content_part.added", part=_output_text(""))]

    def delta(self, answer: Answer, piece: str) -> list[Json]:
        match answer.parts[-1]:
            case Text():
                return [self._in_text("output_text.delta", delta=piece, logprobs=[])]
            case Reasoning() if self._summary_open:
                return [self._in_summary("text.delta", delta=piece)]
            case Reasoning():
                self._summary_open = True
                added = self._in_summary("part.added", part=_summary_text(""))
                return [added, self._in_summary("text.delta", delta=piece)]
            case call if self._request.called(call).kind == "function":
                return [self._in_item("function_call_arguments.delta", delta=piece)]
        return []  # Other calls are sent when closed, once their arguments can be unwrapped.

    def close(self, answer: Answer) -> list[Json]:
        # The stop is known only when the last part closes, which is the one that it cut off.
        status = "incomplete" if answer.stop in _INCOMPLETE else "completed"
        item = self._item(answer.parts[-1], status)
        events = self._contents_done(item)
        events.append(self._event("output_item.done", output_index=len(self._items), item=item))
        self._items.append(item)
        return events

    def end(self, answer: Answer) -> list[Json | None]:
        response = self.whole(answer)
        return [self._event(response["status"], response=response)]

    def _contents_done(self, item: Json) -> list[Json]:
        match item:
            case {"type": "message", "content": [part]}:
                return [
                    self._in_text("output_text.done", text=part["text"], logprobs=[]),
                    self._in_text("content_part.done", part=dict(part)),
                ]
            case {"type": "reasoning", "summary": [part]}:
                return [
                    self._in_summary("text.done", text=part["text"]),
                    self._in_summary("part.done", part=dict(part)),
                ]
            case {"type": "function_call", "name": name, "arguments": text}:
                return [self._in_item("function_call_arguments.done", name=name, arguments=text)]
            case {"type": "custom_tool_call", "input": text}:
                return [
                    self._in_item("custom_tool_call_input.delta", delta=text),
                    self._in_item("custom_tool_call_input.done", input=text),
                ]
        return []

    def _item(self, part: Output, status: str) -> Json:
        suffix = f"{self._id}{len(self._items):02x}"
        if isinstance(part, Text):
            message = {"id": f"msg_{suffix}", "type": "message", "role": "assistant"}
            return message | present(status=status, content=[_output_text(part.text)])
        if isinstance(part, Reasoning):
            return present(
                id=f"rs_{suffix}",
                type="reasoning",
                summary=[_summary_text(part.text)] if part.text else [],
                encrypted_content=part.seal or None,
            )
        return self._call_item(part, suffix) | {"call_id": part.id, "status": status}

    def _call_item(self, call: ToolCall, suffix: str) -> Json:
        tool = self._request.called(call)
        named = present(name=tool.name, namespace=tool.namespace)
        match tool.kind:
            case "function":
                arguments = call.arguments
                return present(
                    id=f"fc_{suffix}", type="function_call", arguments=arguments, **named
                )
            case "custom":
                text = unwrap_input(call.arguments)
                return present(id=f"ctc_{suffix}", type="custom_tool_call", input=text, **named)
            case "tool_search":
                return {
                    "id": f"tsc_{suffix}",
                    "type": "tool_search_call",
                    "execution": "client",
                    "arguments": parse_object(call.arguments) or {},
                }

    def _response(self, answer: Answer) -> Json:
        return {
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": self._created,
            "model": answer.model,
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
            "store": False,
            **self._echo,
        }

    def _in_text(self, stage: str, **fields: Any) -> Json:
        return self._in_item(stage, content_index=0, **fields)

    def _in_summary(self, stage: str, **fields: Any) -> Json:
        return self._in_item(f"reasoning_summary_{stage}", summary_index=0, **fields)

    def _in_item(self, stage: str, **fields: Any) -> Json:
        return self._event(stage, item_id=self._item_id, output_index=len(self._items), **fields)

    def _event(self, stage: str, **fields: Any) -> Json:
        self._sequence += 1
        return {"type": f"response.{stage}", "sequence_number": self._sequence, **fields}


def _output_text(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _summary_text(text: str) -> Json:
    return {"type": "summary_text", "text": text}


def _usage(usage: Usage | None) -> Json | None:
    if usage is None:
        return None
    return {
        "input_tokens": usage.input,
        "input_tokens_details": {
            "cached_tokens": usage.cached,
            "cache_write_tokens": usage.cache_written,
        },
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }
