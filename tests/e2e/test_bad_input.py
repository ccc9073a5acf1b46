"""A bad request gets a 4xx that names the cause, and no provider hears of it."""

import json

import pytest

from tests.support.samples import CHAT, TEXT_ROUTES, body_for, refusal

MIB = 2**20


def nested(depth):
    return "[" * depth + "]" * depth


def with_raw_field(raw):
    return json.dumps(body_for(CHAT, "Hello"))[:-1] + f', "extra": {raw}}}'


@pytest.mark.parametrize("path", TEXT_ROUTES)
@pytest.mark.parametrize("content", [b"", b'{"model": "x", ', b"[]", b"null", b'{"a": "\xff"}'])
def test_a_body_that_is_no_json_object_is_refused(caller, provider, path, content):
    response = caller.request("POST", path, content=content)

    assert refusal(response) == (400, "invalid_request")
    assert "JSON" in response.json()["error"]["message"]
    assert response.headers["x-nymgate-request-id"]
    assert not provider.requests


@pytest.mark.parametrize(
    ("path", "field", "value"),
    [
        (CHAT, "model", None),
        (CHAT, "model", ["openai/test-model"]),
        (CHAT, "messages", "Hello"),
        (CHAT, "messages", None),
        (CHAT, "messages", [7]),
        (CHAT, "stream", "yes"),
        (CHAT, "stream_options", "usage"),
        ("/v1/embeddings", "input", {"text": "Hello"}),
        ("/v1/responses", "input", 7),
        ("/v1/responses", "previous_response_id", ["resp_1"]),
        ("/v1/messages", "messages", {"role": "user"}),
    ],
)
def test_a_field_of_the_wrong_type_is_named(caller, provider, path, field, value):
    response = caller.post(path, body_for(path, "Hello") | {field: value})

    assert refusal(response) == (400, "invalid_request")
    assert field in response.json()["error"]["message"]
    assert not provider.requests


def test_messages_errors_come_in_anthropics_envelope(caller):
    error = caller.request("POST", "/v1/messages", content=b"{").json()

    assert (error["type"], error["error"]["type"]) == ("error", "invalid_request_error")


@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
def test_a_body_over_32_mib_is_refused(caller, provider, declared):
    body = json.dumps(body_for(CHAT, "a" * 32 * MIB)).encode()

    response = caller.request("POST", CHAT, content=body if declared else iter([body]))

    assert refusal(response) == (413, "request_too_large")
    assert "32" in response.json()["error"]["message"]
    assert not provider.requests


@pytest.mark.parametrize("depth", [129, 100_000])
def test_nesting_over_128_is_refused(caller, provider, depth):
    response = caller.request("POST", CHAT, content=with_raw_field(nested(depth)))

    assert refusal(response) == (400, "invalid_request")
    assert "128" in response.json()["error"]["message"]
    assert not provider.requests


@pytest.mark.parametrize(
    "raw",
    [nested(120), json.dumps(nested(5000)), json.dumps("{" * 500)],
    ids=["nesting below the limit", "deep JSON inside a string", "brackets inside a string"],
)
def test_what_only_looks_too_deep_is_served(caller, provider, raw):
    response = caller.request("POST", CHAT, content=with_raw_field(raw))

    assert response.status_code == 200, response.text
    assert provider.last.json["extra"] == json.loads(raw)


def test_a_repeated_key_does_not_carry_a_value_past_the_scan(caller, provider):
    content = with_raw_field('"j.doe@corp.example", "extra": "nothing"')

    response = caller.request("POST", CHAT, content=content)

    assert response.status_code in (200, 400)
    assert "j.doe" not in provider.wire


def test_an_end_user_that_is_not_utf_8_is_refused_and_not_merged_with_another(caller, provider):
    response = caller.chat("Hello", headers={"x-nymgate-user": "Zoë".encode("latin-1")})

    assert refusal(response) == (400, "invalid_request")
    assert not provider.requests
