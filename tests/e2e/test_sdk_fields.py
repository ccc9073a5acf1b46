"""An address planted in any free-text field that the installed SDKs know never reaches the wire."""

import re

import pytest
from anthropic.types import message_count_tokens_params, message_create_params
from anthropic.types.beta import message_create_params as beta_message_create_params
from openai.types import CompletionCreateParams, EmbeddingCreateParams, ModerationCreateParams
from openai.types.chat import completion_create_params
from openai.types.responses import (
    input_token_count_params,
    response_compact_params,
    response_create_params,
)

from tests.support.exchange import Reply
from tests.support.request_types import plant
from tests.support.samples import EMAIL, body_for, refusal

REQUESTS = [
    ("/v1/chat/completions", completion_create_params.CompletionCreateParamsNonStreaming),
    ("/v1/completions", CompletionCreateParams),
    ("/v1/embeddings", EmbeddingCreateParams),
    ("/v1/moderations", ModerationCreateParams),
    ("/v1/responses", response_create_params.ResponseCreateParamsNonStreaming),
    ("/v1/responses/compact", response_compact_params.ResponseCompactParams),
    ("/v1/responses/input_tokens", input_token_count_params.InputTokenCountParams),
    ("/v1/messages", message_create_params.MessageCreateParamsNonStreaming),
    ("/v1/messages", beta_message_create_params.MessageCreateParamsNonStreaming),
    ("/v1/messages/count_tokens", message_count_tokens_params.MessageCountTokensParams),
]
# Not free text: the model, a token that the provider issued, and credentials that it must present.
EXEMPT = re.compile(
    r".*\.(model|fallback_credit_token)"
    r"|.*(MCP|Mcp).*\.(authorization|authorization_token|headers)"
    r"|.*DomainSecretParam\.value"
)
# These hold something that cannot be read or is not the caller's, so nothing at all is sent.
FAIR_REFUSALS = {(400, "unredactable_content"), (404, "resource_not_found")}


@pytest.mark.parametrize(("path", "request_type"), REQUESTS, ids=[path for path, _ in REQUESTS])
def test_no_field_carries_an_address_to_the_provider(caller, provider, path, request_type):
    provider.default = Reply("Noted.")
    base = body_for(path, "Hello")
    leaks, failures, masked, tried = [], [], 0, 0

    for trail, body in plant(request_type, EMAIL):
        if EXEMPT.fullmatch(trail[-1]):
            continue
        field = trail[0].partition(".")[2]
        provider.requests.clear()
        response = caller.post(path, base | {field: body[field]})
        tried += 1
        if EMAIL in provider.wire:
            leaks.append(trail[-2:])
        elif provider.requests:
            masked += 1
        elif refusal(response) not in FAIR_REFUSALS:
            failures.append((trail[-2:], response.text))

    assert not leaks
    assert not failures
    assert masked > tried / 2
