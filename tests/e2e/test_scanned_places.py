"""Wherever a value sits in a request it is masked, and nothing else in the request changes."""

import base64
import json

import pytest

from tests.support.exchange import Reply
from tests.support.samples import (
    CHAT,
    EMAIL,
    LETTER,
    MESSAGES,
    PICTURE,
    PICTURES,
    RESPONSES,
    body_for,
    refusal,
    user,
)

ARGUMENTS = json.dumps({"to": EMAIL, "note": 'say "hi"\n'})
SCHEMA = {"type": "object", "properties": {"to": {"enum": [EMAIL]}, EMAIL: {"type": "string"}}}


def chat_call(arguments, result="Sent."):
    call = {"id": "call_1", "type": "function", "function": {"name": "f", "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
    ]


def responses_call(arguments, result="Sent."):
    return [
        {"type": "function_call", "call_id": "call_1", "name": "f", "arguments": arguments},
        {"type": "function_call_output", "call_id": "call_1", "output": result},
    ]


def messages_call(arguments, result="Sent."):
    call = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": json.loads(arguments)}
    return [
        {"role": "assistant", "content": [call]},
        user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": result}]),
    ]


PLACES = {
    "chat arguments": (CHAT, {"messages": chat_call(ARGUMENTS)}),
    "chat result": (CHAT, {"messages": chat_call("{}", f"Sent to {EMAIL}")}),
    "chat schema": (CHAT, {"tools": [{"function": {"name": "f", "parameters": SCHEMA}}]}),
    "chat reasoning": (CHAT, {"messages": [{"role": "assistant", "reasoning_content": EMAIL}]}),
    "chat unknown part": (CHAT, {"messages": [user([{"type": "memo", "memo": {"to": EMAIL}}])]}),
    "chat unknown field": (CHAT, {"invented_next_year": [{"deep": [EMAIL]}]}),
    "responses arguments": (RESPONSES, {"input": responses_call(ARGUMENTS)}),
    "responses result": (RESPONSES, {"input": responses_call("{}", f"Sent to {EMAIL}")}),
    "responses schema": (RESPONSES, {"tools": [{"type": "function", "parameters": SCHEMA}]}),
    "responses unknown item": (RESPONSES, {"input": [{"type": "memo", "body": EMAIL}]}),
    "messages arguments": (MESSAGES, {"messages": messages_call(ARGUMENTS)}),
    "messages result": (MESSAGES, {"messages": messages_call("{}", f"Sent to {EMAIL}")}),
    "messages schema": (MESSAGES, {"tools": [{"name": "f", "input_schema": SCHEMA}]}),
    "messages unknown block": (MESSAGES, {"messages": [user([{"type": "memo", "to": EMAIL}])]}),
    "structural names in a tool's input": (
        MESSAGES,
        {"messages": messages_call(json.dumps(dict.fromkeys(["id", "type", "signature"], EMAIL)))},
    ),
}


@pytest.mark.parametrize(("path", "fields"), PLACES.values(), ids=PLACES)
def test_the_wire_differs_only_where_a_value_was(caller, provider, path, fields):
    body = body_for(path, "Hello", seed=2**63 - 1, top_secret_option=[0.1, None, True]) | fields

    response = caller.post(path, body)

    assert response.status_code == 200, response.text
    assert EMAIL not in provider.wire
    [pseudonym] = provider.last.pseudonyms()
    expected = json.loads(json.dumps(body).replace(EMAIL, pseudonym)) | {"model": "test-model"}
    assert provider.last.json == expected


def test_a_value_hidden_by_json_escapes_is_masked(caller, provider):
    escaped = "".join(f"\\u{ord(character):04x}" for character in EMAIL)

    caller.post(CHAT, body_for(CHAT, "") | {"messages": chat_call(f'{{"to": "{escaped}"}}')})

    arguments = provider.last.json["messages"][0]["tool_calls"][0]["function"]["arguments"]
    assert [json.loads(arguments)["to"]] == provider.last.pseudonyms("EMAIL")


def test_a_card_sent_as_a_number_is_masked(caller, provider):
    messages = messages_call('{"card": 4111111111111111, "quantity": 3}')

    caller.post(MESSAGES, body_for(MESSAGES, "") | {"messages": messages}).raise_for_status()

    assert "4111111111111111" not in provider.wire
    assert provider.last.json["messages"][0]["content"][0]["input"]["quantity"] == 3


@pytest.mark.parametrize(
    "path",
    [
        "/v1/audio/speech",
        "/v1/images/generations",
        "/v1/files",
        "/v1/batches",
        "/v1/messages/batches",
        "/v1/chat/completions/extra",
        "/v1/responses/../audio/speech",
        "/v2/chat/completions",
    ],
)
def test_a_route_that_is_not_implemented_is_never_proxied(caller, provider, path):
    response = caller.post(path, body_for(CHAT, LETTER))

    assert refusal(response) == (404, "not_supported")
    assert not provider.requests


def with_turns(path, turns):
    return body_for(path, "") | {"input" if path == RESPONSES else "messages": turns}


@pytest.mark.parametrize("path", PICTURES)
def test_a_picture_in_the_newest_message_is_refused(caller, provider, path):
    response = caller.post(path, with_turns(path, [user([PICTURES[path]])]))

    assert refusal(response) == (400, "unredactable_content")
    assert not provider.requests


@pytest.mark.parametrize(
    ("path", "call"), [(CHAT, chat_call), (RESPONSES, responses_call), (MESSAGES, messages_call)]
)
def test_a_picture_in_a_tool_result_is_left_out_and_the_session_goes_on(
    caller, provider, path, call
):
    provider.script(Reply("I cannot see it."))

    response = caller.post(path, with_turns(path, [user("Look."), *call("{}", [PICTURES[path]])]))

    assert response.status_code == 200, response.text
    assert response.headers["x-nymgate-redacted"].endswith("=1")
    assert PICTURE not in provider.wire


def test_pictures_pass_where_the_operator_allows_media(start_gateway, provider):
    caller = start_gateway({"redaction": {"allow_media": True}}).caller()

    for path, picture in PICTURES.items():
        caller.post(path, with_turns(path, [user([picture]), user(LETTER)])).raise_for_status()
        assert PICTURE in provider.last.text
    assert EMAIL not in provider.wire


def test_a_text_file_in_a_data_url_is_decoded_and_masked(caller, provider):
    data = f"data:text/plain;base64,{base64.b64encode(f'Write to {EMAIL}'.encode()).decode()}"
    part = {"type": "file", "file": {"filename": "note.txt", "file_data": data}}

    caller.chat([part]).raise_for_status()

    sent = provider.last.json["messages"][0]["content"][0]["file"]["file_data"]
    assert base64.b64decode(sent.partition(",")[2]).startswith(b"Write to EMAIL_")


def test_a_list_header_sent_as_several_lines_is_forwarded_whole(caller, provider):
    lines = [("x-api-key", caller.key), ("anthropic-beta", "one"), ("anthropic-beta", "two")]

    caller.gateway.http.post(MESSAGES, json=body_for(MESSAGES, "Hi"), headers=lines)

    assert provider.last.headers["anthropic-beta"] == "one,two"
