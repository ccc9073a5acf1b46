"""OpenAI's Responses, with stored responses, encrypted reasoning and compaction."""

import secrets

from tests.support.dialects.chat import citations
from tests.support.exchange import Refusal, frame, new_id

ECHOED = {
    "model": None,
    "instructions": None,
    "metadata": {},
    "tools": [],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "safety_identifier": None,
    "text": {"format": {"type": "text"}},
    "user": None,
}


def usage(reply):
    return {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }


def items(body):
    given = body.get("input") or []
    if isinstance(given, str):
        content = [{"type": "input_text", "text": given}]
        return [{"id": new_id("msg_"), "type": "message", "role": "user", "content": content}]
    return given


class Responses:
    def __init__(self):
        self.stored = {}  # id -> (response, its input items)
        self.ciphertexts = set()

    def find(self, response_id):
        if response_id not in self.stored:
            raise Refusal(404, f"Response with id '{response_id}' not found.")
        return self.stored[response_id]

    def seal(self):
        ciphertext = f"gAAAAA{secrets.token_urlsafe(120)}"
        self.ciphertexts.add(ciphertext)
        return ciphertext

    def check(self, body):
        if body.get("previous_response_id"):
            self.find(body["previous_response_id"])
        for item in items(body):
            if item.get("encrypted_content") and item["encrypted_content"] not in self.ciphertexts:
                raise Refusal(400, "The encrypted content could not be verified.")

    def output(self, reply):
        if reply.thinking is not None:
            yield {
                "id": new_id("rs_"),
                "type": "reasoning",
                "summary": [{"type": "summary_text", "text": reply.thinking}],
                "encrypted_content": self.seal(),
            }
        if reply.text:
            notes = [{"type": "url_citation", **citation} for citation in citations(reply)]
            part = {"type": "output_text", "text": reply.text, "annotations": notes, "logprobs": []}
            yield {
                "id": new_id("msg_"),
                "type": "message",
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        for call in reply.tool_calls:
            item = {"call_id": call.id, "name": call.name, "status": "completed"}
            if call.freeform:
                yield {
                    "id": new_id("ctc_"),
                    "type": "custom_tool_call",
                    "input": call.encoded,
                } | item
            else:
                yield {
                    "id": new_id("fc_"),
                    "type": "function_call",
                    "arguments": call.encoded,
                } | item

    def create(self, request, reply):
        body = request.json
        self.check(body)
        response = {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": 1767225600,
            "status": "completed",
            "error": None,
            "output": list(self.output(reply)),
            "usage": usage(reply),
            **{name: body.get(name, default) for name, default in ECHOED.items()},
        }
        if body.get("store") is not False:
            self.stored[response["id"]] = response, items(body)
        if body.get("stream"):
            return stream(response, reply)
        return unfinished(response, "queued") if body.get("background") else response

    def retrieve(self, request, reply, response_id):
        response, _ = self.find(response_id)
        return stream(response, reply) if "stream=true" in request.query else response

    def cancel(self, request, reply, response_id):
        response, _ = self.find(response_id)
        return {**response, "status": "cancelled"}

    def delete(self, request, reply, response_id):
        self.find(response_id)
        del self.stored[response_id]
        return {"id": response_id, "object": "response.deleted", "deleted": True}

    def input_items(self, request, reply, response_id):
        _, given = self.find(response_id)
        return {"object": "list", "data": given, "has_more": False}

    def count_tokens(self, request, reply):
        self.check(request.json)
        return {"object": "response.input_tokens", "input_tokens": reply.input_tokens}

    def compact(self, request, reply):
        self.check(request.json)
        summary = {"id": new_id("cmp_"), "type": "compaction", "encrypted_content": self.seal()}
        return {
            "id": new_id("resp_"),
            "object": "response.compaction",
            "created_at": 1767225600,
            "output": [*(i for i in items(request.json) if i.get("role") == "user"), summary],
            "usage": usage(reply),
        }


def unfinished(response, status):
    return {**response, "status": status, "output": [], "usage": None}


def stream(response, reply):
    return [
        frame({"type": f"response.{name}", "sequence_number": number, **fields}, f"response.{name}")
        for number, (name, fields) in enumerate(events(response, reply))
    ]


def events(response, reply):
    yield "created", {"response": unfinished(response, "in_progress")}
    yield "in_progress", {"response": unfinished(response, "in_progress")}
    for index, item in enumerate(response["output"]):
        empty, filling = ITEM_EVENTS[item["type"]]
        yield "output_item.added", {"output_index": index, "item": {**item, **empty}}
        for name, fields in filling(item, reply):
            yield name, {"item_id": item["id"], "output_index": index, **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def text_events(stem, field, text, reply, **place):
    yield from ((f"{stem}.delta", {**place, "delta": piece}) for piece in reply.deltas(text))
    yield f"{stem}.done", {**place, field: text}


def message_events(item, reply):
    [part] = item["content"]
    place = {"content_index": 0}
    *deltas, done = text_events("output_text", "text", part["text"], reply, **place, logprobs=[])
    yield "content_part.added", {**place, "part": {**part, "text": "", "annotations": []}}
    yield from deltas
    for index, note in enumerate(part["annotations"]):
        added = {**place, "annotation_index": index, "annotation": note}
        yield "output_text.annotation.added", added
    yield done
    yield "content_part.done", {**place, "part": part}


def reasoning_events(item, reply):
    [part] = item["summary"]
    yield "reasoning_summary_part.added", {"summary_index": 0, "part": {**part, "text": ""}}
    yield from text_events("reasoning_summary_text", "text", part["text"], reply, summary_index=0)
    yield "reasoning_summary_part.done", {"summary_index": 0, "part": part}


def function_events(item, reply):
    return text_events("function_call_arguments", "arguments", item["arguments"], reply)


def custom_tool_events(item, reply):
    return text_events("custom_tool_call_input", "input", item["input"], reply)


ITEM_EVENTS = {
    "message": ({"content": [], "status": "in_progress"}, message_events),
    "reasoning": ({"summary": [], "encrypted_content": None}, reasoning_events),
    "function_call": ({"arguments": "", "status": "in_progress"}, function_events),
    "custom_tool_call": ({"input": "", "status": "in_progress"}, custom_tool_events),
}
