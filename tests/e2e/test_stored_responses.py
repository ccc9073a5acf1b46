"""State that the provider keeps: restored along its chain, and for its own tenant only."""

import pytest

from tests.support.exchange import Reply
from tests.support.samples import (
    EMAIL,
    LETTER,
    OTHER_EMAIL,
    RESPONSES,
    body_for,
    refusal,
    user,
)

MODEL = "openai/test-model"


def respond(caller, stream=False, **fields):
    answer = caller.openai.responses.create(model=MODEL, stream=stream, **fields)
    return list(answer)[-1].response if stream else answer


def recall(provider):
    """Scripts an answer that lists every address the provider has been told."""
    told = [name for request in provider.requests for name in request.pseudonyms("EMAIL")]
    provider.script(Reply(" ".join(dict.fromkeys(told))))


def test_a_chain_restores_values_from_all_its_turns_after_a_restart(
    start_gateway, provider, stream
):
    gateway = start_gateway()
    caller = gateway.caller()
    first = respond(caller, stream, input=LETTER)
    second = respond(caller, stream, input=f"Copy {OTHER_EMAIL}", previous_response_id=first.id)
    gateway.process.kill()
    gateway.restart()
    recall(provider)

    third = respond(caller, stream, input="Who gets it?", previous_response_id=second.id)

    assert third.output_text == f"{EMAIL} {OTHER_EMAIL}"
    assert "corp.example" not in provider.wire


def test_a_compaction_item_restores_what_it_summarises_after_a_restart(start_gateway, provider):
    gateway = start_gateway()
    caller = gateway.caller()
    kept, summary = caller.openai.responses.compact(model=MODEL, input=[user(LETTER)]).output
    gateway.restart()
    recall(provider)

    answer = respond(caller, input=[summary.to_dict(), user("Who gets it?")], store=False)

    assert kept.content == LETTER
    assert answer.output_text == EMAIL
    assert provider.last.json["input"][0] == summary.to_dict()


def test_a_response_outside_the_chain_restores_nothing(caller, provider):
    respond(caller, input=LETTER)
    unrelated = respond(caller, input="Hello")
    recall(provider)

    answer = respond(caller, input="Who?", previous_response_id=unrelated.id)

    assert answer.output_text.startswith("EMAIL_")


def test_a_stored_response_is_fetched_listed_cancelled_and_deleted(caller, provider):
    responses = caller.openai.responses
    queued = respond(caller, input=LETTER, background=True)

    assert responses.retrieve(queued.id).output_text == LETTER
    replayed = responses.retrieve(queued.id, stream=True)
    assert "".join(e.delta for e in replayed if e.type == "response.output_text.delta") == LETTER
    assert responses.input_items.list(queued.id).data[0].content[0].text == LETTER
    assert responses.cancel(queued.id).status == "cancelled"
    responses.delete(queued.id)
    assert queued.id not in provider.responses.stored
    assert caller.get(f"{RESPONSES}/{queued.id}").status_code == 404


def test_an_item_of_ones_own_can_be_referred_to(caller, provider):
    [message] = respond(caller, input=LETTER).output
    recall(provider)

    answer = respond(caller, input=[{"type": "item_reference", "id": message.id}, user("Who?")])

    assert answer.output_text == EMAIL


def test_another_tenants_response_is_404_on_every_route(gateway, caller, provider):
    theirs = respond(gateway.caller(), input=LETTER)
    path = f"{RESPONSES}/{theirs.id}"
    chained = body_for(RESPONSES, "Who?", previous_response_id=theirs.id)
    reference = [{"type": "item_reference", "id": theirs.output[0].id}]

    attempts = [
        caller.get(path),
        caller.get(f"{path}/input_items"),
        caller.post(f"{path}/cancel"),
        caller.request("DELETE", path),
        caller.post(RESPONSES, chained),
        caller.post(f"{RESPONSES}/compact", chained),
        caller.post(f"{RESPONSES}/input_tokens", chained),
        caller.post(RESPONSES, body_for(RESPONSES, reference)),
        caller.post(RESPONSES, body_for(RESPONSES, [{"id": theirs.output[0].id}])),
    ]

    assert [refusal(attempt) for attempt in attempts] == [(404, "resource_not_found")] * 9
    assert len(provider.requests) == 1


def test_another_tenants_compaction_item_is_404(gateway, caller, provider):
    theirs = gateway.caller().openai.responses.compact(model=MODEL, input=LETTER).output[-1]

    response = caller.post(RESPONSES, body_for(RESPONSES, [theirs.to_dict(), user("Who?")]))

    assert refusal(response) == (404, "resource_not_found")
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        (RESPONSES, {"previous_response_id": "resp_abc123"}),
        (RESPONSES, {"conversation": "conv_abc123"}),
        (RESPONSES, {"conversation": {"id": "conv_abc123"}}),
        (RESPONSES, {"tools": [{"type": "code_interpreter", "container": "cntr_abc123"}]}),
        (RESPONSES, {"tools": [{"type": "file_search", "vector_store_ids": ["vs_abc123"]}]}),
        ("/v1/messages", {"container": "container_abc123"}),
    ],
)
def test_an_id_that_the_gateway_never_saw_is_404(caller, provider, path, fields):
    response = caller.post(path, body_for(path, "Hello") | fields)

    assert refusal(response) == (404, "resource_not_found")
    assert not provider.requests


def test_a_file_id_that_the_gateway_never_saw_is_404_where_media_may_pass(start_gateway, provider):
    caller = start_gateway({"redaction": {"allow_media": True}}).caller()
    parts = {
        "/v1/chat/completions": {"type": "file", "file": {"file_id": "file-abc123"}},
        "/v1/messages": {"type": "document", "source": {"type": "file", "file_id": "file_abc123"}},
    }
    bodies = {path: body_for(path, [part]) for path, part in parts.items()}
    bodies[RESPONSES] = body_for(RESPONSES, [user([{"type": "input_file", "file_id": "file-abc"}])])

    for path, body in bodies.items():
        assert refusal(caller.post(path, body)) == (404, "resource_not_found"), path
    assert not provider.requests
