import contextlib
import copy
import json
import random

import pytest

from nymgate.providers.translation import Untranslatable
from tests.gateway.providers.translation.bridge import (
    DIRECTIONS,
    PATHS,
    payloads,
    request,
    translation,
    user,
)
from tests.gateway.providers.translation.examples import EXAMPLES
from tests.support.provider import Reply, ToolCall

AUDIO = {"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}
LINKED = {"type": "document", "source": {"type": "url", "url": "https://files.example/a.pdf"}}
BINARY = {"type": "file", "file": {"file_data": "data:application/zip;base64,/w=="}}
ENCRYPTED = {"type": "encrypted_content", "encrypted_content": "gAAAAAB"}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}
JUNK = [None, True, 7, "", "x", "data:", [], [None], [{}], {}, {"type": []}, {"type": "text"}]


@pytest.mark.parametrize(
    ("client_api", "fields", "field"),
    [
        ("chat", {"n": 2}, "n"),
        ("chat", {"logprobs": True}, "logprobs"),
        ("chat", {"frequency_penalty": 0.5}, "frequency_penalty"),
        ("chat", {"modalities": ["text", "audio"]}, "modalities"),
        ("chat", {"invented_next_year": 1}, "invented_next_year"),
        ("chat", {"model": None}, "model"),
        ("chat", {"messages": []}, "messages"),
        ("chat", {"messages": [{"content": "Hi"}]}, "messages[0].role"),
        ("chat", {"messages": [user(7)]}, "messages[0].content"),
        ("chat", {"messages": [user([AUDIO])]}, "messages[0].content[0].type"),
        ("chat", {"messages": [user([BINARY])]}, "messages[0].content[0]"),
        ("chat", {"messages": [{"role": "tool", "content": ""}]}, "messages[0].tool_call_id"),
        ("chat", {"stop": ["\n"]}, "stop"),
        ("chat", {"tool_choice": "required"}, "tool_choice"),
        ("chat", {"max_tokens": 0}, "max_tokens"),
        ("messages", {"top_k": 5}, "top_k"),
        ("messages", {"inference_geo": "us"}, "inference_geo"),
        ("messages", {"tools": [SEARCH]}, "tools[0].type"),
        ("messages", {"tool_choice": {"type": "tool", "name": "absent"}}, "tool_choice"),
        ("messages", {"messages": [user([LINKED])]}, "messages[0].content[0]"),
        ("messages", {"messages": [user("Hi"), {"role": "assistant"}]}, "messages[1]"),
        ("responses", {"previous_response_id": "resp_1"}, "previous_response_id"),
        ("responses", {"background": True}, "background"),
        ("responses", {"input": ""}, "input"),
        ("responses", {"input": [{"id": "msg_1"}]}, "input[0].type"),
        ("responses", {"input": [{"type": "compaction"}]}, "input[0].type"),
        ("responses", {"input": [user([{"type": "input_file"}])]}, "input[0].content[0].file_id"),
        ("responses", {"input": [user([ENCRYPTED])]}, "input[0].content[0]"),
        ("responses", {"tools": [{"type": "web_search"}]}, "tools[0].type"),
        ("responses", {"tools": [{"type": "code_interpreter"}]}, "tools[0].type"),
        ("responses", {"include": ["message.output_text.logprobs"]}, "include"),
    ],
)
def test_a_refusal_names_the_field(client_api, fields, field):
    with pytest.raises(Untranslatable) as refusal:
        request(client_api, "messages" if client_api == "chat" else "chat", **fields)
    assert refusal.value.field == field
    assert str(refusal.value).startswith(f"`{field}` ")


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(original, rng):
    value = json.loads(json.dumps(original))
    parent, key = rng.choice(list(places(value)))
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = copy.deepcopy(rng.choice(JUNK))
    return value


@pytest.mark.parametrize(("client_api", "provider_api"), DIRECTIONS)
def test_a_damaged_request_is_translated_or_refused_and_never_changed(client_api, provider_api):
    rng = random.Random(1)
    for _ in range(1000):
        fields = damaged(EXAMPLES[client_api], rng)
        before = json.dumps(fields)
        with contextlib.suppress(Untranslatable):
            request(client_api, provider_api, **fields)
        assert json.dumps(fields) == before


@pytest.mark.parametrize(("client_api", "provider_api"), DIRECTIONS)
def test_a_damaged_stream_is_translated_or_raises_value_error(
    bridge, provider, client_api, provider_api
):
    provider.script(Reply("Hello", [ToolCall("a", {"b": 1}), ToolCall("c", {})], "Hm."))
    sent = request(client_api, provider_api, stream=True)
    events = payloads(bridge.upstream.post(PATHS[provider_api], json=sent).text)
    rng = random.Random(1)
    finished = 0
    for _ in range(500):
        stream = translation(client_api, provider_api)
        with contextlib.suppress(ValueError):
            json.dumps([stream.events(data) for data in damaged(events, rng)])
            finished += 1
    assert 0 < finished < 500
