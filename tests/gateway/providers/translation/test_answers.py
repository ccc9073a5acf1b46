import pytest

from tests.gateway.providers.translation.bridge import request, translation
from tests.support.samples import user


def completion(finish="stop", usage=None, **message):
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def message(*content, **fields):
    return {"type": "message", "content": list(content), **fields}


def call(arguments="{}", name="read", **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def chunk(*calls):
    return {"choices": [{"delta": {"tool_calls": list(calls)}}]}


def to_messages(answer, **fields):
    return translation("messages", "chat", **fields).answer(answer)


def test_anthropics_three_input_counts_add_up():
    counts = {"input_tokens": 3, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    final = {"input_tokens": None, "output_tokens": 9}
    final["output_tokens_details"] = {"thinking_tokens": 4}
    stream = translation("chat", "messages")
    stream.events({"type": "message_start", "message": message(usage=counts)})
    stream.events({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": final})
    *_, last, done = stream.events({"type": "message_stop"})
    assert (last["choices"], done) == ([], None)
    assert last["usage"] == {
        "prompt_tokens": 123,
        "completion_tokens": 9,
        "total_tokens": 132,
        "prompt_tokens_details": {"cached_tokens": 100, "cache_write_tokens": 20},
        "completion_tokens_details": {"reasoning_tokens": 4},
    }


def test_cached_tokens_leave_anthropics_input_count_and_geminis_thinking_joins_the_output():
    usage = {"prompt_tokens": 123, "completion_tokens": 5, "total_tokens": 132}
    usage["prompt_tokens_details"] = {"cached_tokens": 100, "cache_write_tokens": 20}
    assert to_messages(completion(content="Hi", usage=usage))["usage"] == {
        "input_tokens": 3,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 20,
        "output_tokens": 9,
        "output_tokens_details": {"thinking_tokens": 4},
    }


def test_usage_is_found_where_groq_puts_it_and_is_never_invented():
    groq = completion(content="Hi") | {"x_groq": {"usage": {"prompt_tokens": 7}}}
    assert translation("responses", "chat").answer(groq)["usage"]["input_tokens"] == 7
    assert translation("responses", "chat").answer(completion(content="Hi"))["usage"] is None


@pytest.mark.parametrize(
    ("stop", "finish", "incomplete"),
    [
        ("end_turn", "stop", None),
        ("stop_sequence", "stop", None),
        ("max_tokens", "length", {"reason": "max_output_tokens"}),
        ("model_context_window_exceeded", "length", {"reason": "max_output_tokens"}),
        ("refusal", "content_filter", {"reason": "content_filter"}),
        ("schema_enforcement_failed", "content_filter", {"reason": "content_filter"}),
    ],
)
def test_anthropics_stop_reasons(stop, finish, incomplete):
    answer = message({"type": "text", "text": "Hi"}, stop_reason=stop)
    assert translation("chat", "messages").answer(answer)["choices"][0]["finish_reason"] == finish
    response = translation("responses", "messages").answer(answer)
    assert response["incomplete_details"] == incomplete
    status = "incomplete" if incomplete else "completed"
    assert response["status"] == response["output"][0]["status"] == status


@pytest.mark.parametrize(
    ("answer", "stop"),
    [
        (completion("stop", tool_calls=[call()]), "tool_use"),
        (completion("tool_calls", content="Hi"), "end_turn"),
        (completion("length", tool_calls=[call('{"a": "b')]), "max_tokens"),
        (completion("content_filter"), "refusal"),
        (completion(refusal="No."), "refusal"),
    ],
)
def test_chats_finish_reasons(answer, stop):
    assert to_messages(answer)["stop_reason"] == stop


def test_mistrals_thinking_parts_are_reasoning():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    assert to_messages(completion(content=[thinking, {"type": "text", "text": "Hi"}]))[
        "content"
    ] == [
        {"type": "thinking", "thinking": "Hm.", "signature": ""},
        {"type": "text", "text": "Hi"},
    ]


@pytest.mark.parametrize(
    ("arguments", "parsed"),
    [("", {}), (None, {}), ({"a": 1}, {"a": 1}), ("[1", {"invalid_json": "[1"})],
)
def test_odd_arguments_still_make_an_object(arguments, parsed):
    assert to_messages(completion(tool_calls=[call(arguments)]))["content"][0]["input"] == parsed


def test_missing_and_reused_call_ids_are_replaced():
    used = {"type": "tool_use", "id": "call_0", "name": "read", "input": {}}
    history = [user("Hi"), {"role": "assistant", "content": [used]}, user("Again")]
    calls = [call(id="call_0"), call(), call(id="x"), call(id="x")]
    ids = [b["id"] for b in to_messages(completion(tool_calls=calls), messages=history)["content"]]
    assert len({"call_0", *ids}) == 5
    assert ids[2] == "x"


def test_ids_names_and_signatures_return_to_the_provider_as_it_sent_them():
    name = "mcp__" + "server." * 12 + "read"
    tools = [{"name": name, "input_schema": {"type": "object"}}]
    short = request("messages", "chat", tools=tools)["tools"][0]["function"]["name"]
    signed = call(name=short, id="functions.read:0", type="function")
    signed["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    details = [{"type": "reasoning.encrypted", "data": "b3Bh", "id": "functions.read:0"}]
    sent = {"reasoning_content": "Hm.", "reasoning_details": details, "tool_calls": [signed]}

    content = to_messages(completion(**sent), tools=tools)["content"]
    assert (len(short), content[-1]["name"]) == (64, name)
    assert content[-1]["id"].replace("_", "").isalnum()
    result = {"type": "tool_result", "tool_use_id": content[-1]["id"]}
    history = [user("Hi"), {"role": "assistant", "content": content}, user([result])]
    _, assistant, tool = request("messages", "chat", messages=history, tools=tools)["messages"]
    assert assistant == {"role": "assistant", "content": None, **sent}
    assert tool["tool_call_id"] == "functions.read:0"


def test_empty_and_redacted_thinking_return_to_anthropic_in_order():
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "b3Bh"},
        {"type": "tool_use", "id": "toolu_1", "name": "read", "input": {"a": 1}},
    ]
    output = translation("responses", "messages").answer(message(*blocks))["output"]
    replay = request("responses", "messages", input=[user("Hi"), *output])
    assert replay["messages"][1]["content"] == blocks


def test_a_call_streams_at_once_when_the_one_before_it_is_complete():
    stream = translation("messages", "chat")
    stream.events(chunk(call('{"a": 1}', index=0, id="a")))
    events = stream.events(chunk(call('{"b', index=1, id="b")))
    assert events[-1]["delta"]["partial_json"] == '{"b'


def test_calls_with_neither_index_nor_id_and_a_name_in_pieces():
    stream = translation("responses", "chat")
    for piece in call("", "re"), call('{"a": 1}', "ad", index=None), call('{"a": 2}'):
        stream.events(chunk(piece))
    output = stream.events(None)[-1]["response"]["output"]
    assert [(item["name"], item["arguments"]) for item in output] == [
        ("read", '{"a": 1}'),
        ("read", '{"a": 2}'),
    ]
    assert stream.events(None) == []


@pytest.mark.parametrize(
    ("provider_api", "answer"),
    [
        ("chat", {}),
        ("chat", {"error": {"code": 502}}),
        ("chat", completion("error", content="Hi")),
        ("chat", completion(content=7)),
        ("chat", completion(tool_calls=[{"id": "a"}])),
        ("messages", {}),
        ("messages", message("text")),
        ("messages", message({"type": "tool_use", "id": "a"})),
    ],
)
def test_a_malformed_answer_is_an_error(provider_api, answer):
    with pytest.raises(ValueError, match="provider"):
        translation("responses", provider_api).answer(answer)


@pytest.mark.parametrize(("api", "end"), [("chat", None), ("messages", {"type": "message_stop"})])
def test_a_stream_with_only_an_end_is_an_error(api, end):
    with pytest.raises(ValueError, match="no beginning"):
        translation("responses", api).events(end)
