"""Anthropic's Messages, with thinking that is signed and bound to what preceded it."""

import base64
import hashlib
import json

from tests.support.exchange import Refusal, frame, new_id

PING = frame({"type": "ping"}, "ping")
DIGEST_LENGTH = 64


def digest(value):
    hashed = hashlib.sha384(json.dumps(value, sort_keys=True).encode())
    return base64.b64encode(hashed.digest()).decode()


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def prompt_blocks(content):
    """Blocks as the model reads them: cache marks move every turn and are no part of the prompt."""
    return [
        {name: value for name, value in block.items() if name != "cache_control"}
        for block in blocks(content)
        if block.get("type") != "thinking"
    ]


def prefix(body, turns):
    earlier = [[turn["role"], prompt_blocks(turn["content"])] for turn in body["messages"][:turns]]
    return digest([prompt_blocks(body.get("system")), prompt_blocks(body.get("tools")), earlier])


def check_thinking(body):
    for turn, sent in enumerate(body["messages"]):
        for index, block in enumerate(blocks(sent["content"])):
            if block.get("type") != "thinking":
                continue
            fault = f"messages.{turn}.content.{index}: Invalid `signature` in `thinking` block"
            signature = block.get("signature", "")
            if signature[:DIGEST_LENGTH] != digest(block.get("thinking")):
                raise Refusal(400, fault)
            if signature[DIGEST_LENGTH:] != prefix(body, turn):
                raise Refusal(400, f"{fault}. The block is bound to a different conversation.")


def message(request, reply):
    body = request.json
    if "max_tokens" not in body:
        raise Refusal(400, "max_tokens: Field required")
    check_thinking(body)
    content = []
    if reply.thinking is not None:
        signature = digest(reply.thinking) + prefix(body, len(body["messages"]))
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for call in reply.tool_calls:
        arguments = json.loads(call.encoded)
        content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
    answer = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": content,
        "stop_reason": "tool_use" if reply.tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": reply.output_tokens,
        },
    }
    if not body.get("stream"):
        return answer
    return [frame({"type": name, **fields}, name) for name, fields in events(answer, reply)]


def events(answer, reply):
    usage = {**answer["usage"], "output_tokens": 1}
    opening = {**answer, "content": [], "stop_reason": None, "usage": usage}
    yield "message_start", {"message": opening}
    for index, block in enumerate(answer["content"]):
        empty, deltas = cut(block, reply)
        yield "content_block_start", {"index": index, "content_block": {**block, **empty}}
        yield from (("content_block_delta", {"index": index, "delta": delta}) for delta in deltas)
        yield "content_block_stop", {"index": index}
    stop = {"stop_reason": answer["stop_reason"], "stop_sequence": None}
    yield "message_delta", {"delta": stop, "usage": {"output_tokens": reply.output_tokens}}
    yield "message_stop", {}


def cut(block, reply):
    """The fields that a block starts without, and the deltas that fill them."""

    def deltas(kind, name, text):
        return [{"type": kind, name: piece} for piece in reply.deltas(text)]

    if block["type"] == "text":
        return {"text": ""}, deltas("text_delta", "text", block["text"])
    if block["type"] == "tool_use":
        [call] = [call for call in reply.tool_calls if call.id == block["id"]]
        return {"input": {}}, deltas("input_json_delta", "partial_json", call.encoded)
    signature = {"type": "signature_delta", "signature": block["signature"]}
    thoughts = deltas("thinking_delta", "thinking", block["thinking"])
    return {"thinking": "", "signature": ""}, [*thoughts, signature]


def count_tokens(request, reply):
    return {"input_tokens": reply.input_tokens}
