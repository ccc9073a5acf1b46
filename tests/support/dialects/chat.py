"""Chat completions and legacy completions."""

from tests.support.exchange import frame, new_id


def usage(reply):
    return {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }


def citations(reply):
    for cited in reply.cited:
        start = reply.text.index(cited)
        yield {
            "url": "https://news.example/story",
            "title": f"About {cited}",
            "start_index": start,
            "end_index": start + len(cited),
        }


def annotations(reply):
    return [{"type": "url_citation", "url_citation": citation} for citation in citations(reply)]


def tool_call(call, arguments):
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def chat(request, reply):
    finish = {"finish_reason": "tool_calls" if reply.tool_calls else "stop"}
    if request.json.get("stream"):
        steps = [{"delta": delta, "finish_reason": None} for delta in deltas(reply)]
        return stream(request, reply, "chat.completion.chunk", [*steps, {"delta": {}, **finish}])
    message = {"role": "assistant", "content": reply.text or None}
    if reply.thinking is not None:
        message["reasoning_content"] = reply.thinking
    if reply.tool_calls:
        message["tool_calls"] = [tool_call(call, call.encoded) for call in reply.tool_calls]
    if reply.cited:
        message["annotations"] = annotations(reply)
    return whole(request, reply, "chat.completion", {"message": message, **finish})


def deltas(reply):
    yield {"role": "assistant", "content": ""}
    yield from ({"reasoning_content": piece} for piece in reply.deltas(reply.thinking or ""))
    yield from ({"content": piece} for piece in reply.deltas(reply.text))
    if reply.cited:
        yield {"annotations": annotations(reply)}
    for index, call in enumerate(reply.tool_calls):
        yield {"tool_calls": [{"index": index, **tool_call(call, "")}]}
        for piece in reply.deltas(call.encoded):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def completion(request, reply):
    if request.json.get("stream"):
        steps = [{"text": piece, "finish_reason": None} for piece in reply.deltas(reply.text)]
        steps.append({"text": "", "finish_reason": "stop"})
        return stream(request, reply, "text_completion", steps)
    return whole(request, reply, "text_completion", {"text": reply.text, "finish_reason": "stop"})


def envelope(request, kind):
    model = request.json.get("model")
    return {"id": new_id("chatcmpl-"), "object": kind, "created": 1767225600, "model": model}


def whole(request, reply, kind, choice):
    choices = [{"index": index, **choice} for index in range(request.json.get("n") or 1)]
    return {**envelope(request, kind), "choices": choices, "usage": usage(reply)}


def stream(request, reply, kind, steps):
    """With `n` above one, the choices' deltas take turns."""
    head = envelope(request, kind)
    for step in steps:
        for index in range(request.json.get("n") or 1):
            yield frame({**head, "choices": [{"index": index, **step}]})
    if (request.json.get("stream_options") or {}).get("include_usage"):
        yield frame({**head, "choices": [], "usage": usage(reply)})
    yield "data: [DONE]\n\n"
