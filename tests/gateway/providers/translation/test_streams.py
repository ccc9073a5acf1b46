"""However a stream is cut, the SDKs' accumulators make of it what the whole answer says."""

import json
import random

import pytest

from tests.gateway.providers.translation.bridge import DIRECTIONS
from tests.support.exchange import frame
from tests.support.provider import Reply, ToolCall
from tests.support.samples import user

ALPHABET = 'ab "\\{}\n\u2028é😀'
PATCH = {"type": "custom", "name": "patch"}


def words(rng):
    return "".join(rng.choices(ALPHABET, k=rng.randrange(20)))


def random_reply(rng):
    calls = [
        ToolCall(rng.choice(["read", "patch"]), rng.choice([{}, {"input": words(rng), "n": [{}]}]))
        for _ in range(rng.randrange(4))
    ]
    thinking = rng.choice([None, words(rng)])
    cuts = sorted(rng.sample(range(1, 60), rng.randrange(30)))
    return Reply(words(rng), calls, thinking, cached_tokens=rng.randrange(10), cuts=cuts)


def interleaved_chat(reply, rng):
    """The reply as one of the less tidy chat providers would stream it."""
    deltas = [{"reasoning": piece} for piece in reply.deltas(reply.thinking or "")]
    deltas += [{"content": [{"type": "text", "text": piece}]} for piece in reply.deltas(reply.text)]
    style = rng.choice(["interleaved", "no index", "same index"])
    queues = []
    for index, call in enumerate(reply.tool_calls):
        key = {"interleaved": {"index": index}, "no index": {}, "same index": {"index": 0}}[style]
        pieces = [{"function": {"arguments": piece}} for piece in reply.deltas(call.encoded)]
        queues.append(
            [key | d for d in [{"id": call.id, "function": {"name": call.name}}, *pieces]]
        )
    started = 0
    while any(queues):
        ready = [index for index, queue in enumerate(queues[: started + 1]) if queue]
        index = rng.choice(ready) if style == "interleaved" else ready[0]
        started = max(started, index + 1)
        deltas.append({"tool_calls": [queues[index].pop(0)]})
    usage = {"prompt_tokens": 10, "prompt_cache_hit_tokens": reply.cached_tokens}
    chunks = [
        {"choices": []},
        *({"choices": [{"delta": delta}], "usage": usage} for delta in deltas),
        {"choices": [{"finish_reason": "stop"}], "usage": usage | {"completion_tokens": 5}},
    ]
    return Reply(events=[*map(frame, chunks), "data: [DONE]\n\n"])


def chat(bridge, stream):
    completions, options = bridge.openai.chat.completions, {"model": "m", "messages": [user("Hi")]}
    if stream:
        with completions.stream(**options) as events:
            completion = events.get_final_completion()
    else:
        completion = completions.create(**options)
    [choice] = completion.choices
    return (
        choice.message.content or "",
        getattr(choice.message, "reasoning_content", None),
        [
            (call.id, call.function.name, json.loads(call.function.arguments))
            for call in choice.message.tool_calls or ()
        ],
        choice.finish_reason,
        completion.usage.to_dict(),
    )


def messages(bridge, stream):
    options = {"model": "m", "messages": [user("Hi")], "max_tokens": 9}
    if stream:
        with bridge.anthropic.messages.stream(**options) as events:
            message = events.get_final_message()
    else:
        message = bridge.anthropic.messages.create(**options)
    content = [block.to_dict(exclude_none=True) for block in message.content]
    return content, message.stop_reason, message.usage.to_dict(exclude_none=True)


def responses(bridge, stream):
    options = {"model": "m", "input": "Hi", "tools": [PATCH]}
    if stream:
        with bridge.openai.responses.stream(**options) as stream:
            events, response = list(stream), stream.get_final_response()
        assert [event.sequence_number for event in events] == list(range(len(events)))
        check_deltas(events, response)
    else:
        response = bridge.openai.responses.create(**options)
    return [contents(item) for item in response.output], response.status, response.usage.to_dict()


def check_deltas(events, response):
    for item in response.output:
        deltas = [e.delta for e in events if e.type.endswith(".delta") and e.item_id == item.id]
        assert "".join(deltas) == text_of(item)
    done = [event.item for event in events if event.type == "response.output_item.done"]
    assert list(map(contents, done)) == list(map(contents, response.output))


def text_of(item):
    match item.type:
        case "message":
            return item.content[0].text
        case "reasoning":
            return "".join(part.text for part in item.summary)
        case "function_call":
            return item.arguments
    return item.input


def contents(item):
    text = json.loads(item.arguments) if item.type == "function_call" else text_of(item)
    names = ("type", "name", "call_id", "encrypted_content")
    return text, *(getattr(item, name, None) for name in names)


ASK = {"chat": chat, "messages": messages, "responses": responses}


@pytest.mark.parametrize(("client_api", "provider_api"), DIRECTIONS)
def test_a_stream_cut_anywhere_adds_up_to_the_whole(bridge, provider, client_api, provider_api):
    bridge.provider_api = provider_api
    for seed in range(40):
        rng = random.Random(seed)
        provider.default = reply = random_reply(rng)
        whole = ASK[client_api](bridge, stream=False)
        assert ASK[client_api](bridge, stream=True) == whole, seed
        if provider_api == "chat":
            provider.script(interleaved_chat(reply, rng))
            assert ASK[client_api](bridge, stream=True) == whole, seed
