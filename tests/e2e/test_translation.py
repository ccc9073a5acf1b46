"""What a translated call carries besides text and tools, and what it refuses."""

import json

import pytest

from tests.support.conversation import Chat, Messages, Responses
from tests.support.exchange import Reply, strings
from tests.support.samples import (
    EMAIL,
    JSON_FORMATS,
    LETTER,
    NAME,
    PICTURE,
    PICTURES,
    SCHEMA,
    body_for,
    refusal,
)

DIRECTIONS = pytest.mark.parametrize(
    ("api", "model"),
    [
        (Chat, "anthropic/test-model"),
        (Messages, "mistral/test-model"),
        (Responses, "anthropic/test-model"),
        (Responses, "mistral/test-model"),
    ],
)


@DIRECTIONS
def test_structured_output(caller, provider, api, model, stream):
    provider.script(
        lambda r: Reply(json.dumps(dict(zip(SCHEMA["required"], r.pseudonyms(), strict=True))))
    )

    answer = api(caller, model, stream=stream, **JSON_FORMATS[api.path]).say(LETTER)

    assert json.loads(answer.text) == {"name": NAME, "email": EMAIL}
    sent = provider.last.json
    asked = (
        sent["output_config"]["format"]
        if "anthropic" in model
        else sent["response_format"]["json_schema"]
    )
    assert asked["schema"] == SCHEMA


@DIRECTIONS
def test_usage_is_counted_as_the_clients_api_counts_it(caller, provider, api, model):
    provider.script(Reply(input_tokens=1000, cached_tokens=800, output_tokens=100))

    usage = caller.post(api.path, body_for(api.path, "Hello", model=model)).json()["usage"]

    if api is Messages:
        counts = usage["input_tokens"], usage["cache_read_input_tokens"], usage["output_tokens"]
        assert counts == (200, 800, 100)
    else:
        side = "prompt" if api is Chat else "input"
        cached = usage[f"{side}_tokens_details"]["cached_tokens"]
        assert (usage[f"{side}_tokens"], cached, usage["total_tokens"]) == (1000, 800, 1100)


@DIRECTIONS
def test_a_picture_is_carried_where_media_is_allowed(gateway, caller, provider, api, model):
    allowed = {"redaction": {"allow_media": True}}
    gateway.admin("PATCH", f"/tenants/{caller.tenant_id}", allowed).raise_for_status()

    api(caller, model).say([PICTURES[api.path]])

    if "anthropic" in model:
        assert provider.last.json["messages"][0]["content"][0]["source"]["data"] == PICTURE
    else:
        assert f"data:image/png;base64,{PICTURE}" in strings(provider.last.json)


@pytest.mark.parametrize(
    ("api", "model", "field", "value"),
    [
        (Chat, "anthropic/test-model", "n", 2),
        (Chat, "anthropic/test-model", "logprobs", True),
        (Responses, "anthropic/test-model", "background", True),
        (Responses, "mistral/test-model", "tools", [{"type": "image_generation"}]),
        (Messages, "mistral/test-model", "tools", [{"type": "bash_20250124", "name": "bash"}]),
    ],
)
def test_what_cannot_be_translated_is_named(caller, provider, api, model, field, value):
    response = caller.post(api.path, body_for(api.path, "Hello", model=model) | {field: value})

    assert refusal(response) == (400, "invalid_request")
    assert field in response.json()["error"]["message"]
    assert not provider.requests
