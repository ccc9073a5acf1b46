"""The main job: the provider sees pseudonyms, and the client sees what it wrote."""

import pytest

from tests.support.conversation import tool
from tests.support.dialects.vectors import vector
from tests.support.exchange import Reply, ToolCall, pseudonyms
from tests.support.gateway import PROVIDER_KEY
from tests.support.samples import EMAIL, LETTER, NAME, TEXT_ROUTES, body_for, refusal, user


def test_the_provider_gets_pseudonyms_and_the_client_real_values(converse, provider, stream):
    answer = converse(stream=stream).say(LETTER)

    [person], [email] = provider.last.pseudonyms("PERSON"), provider.last.pseudonyms("EMAIL")
    assert provider.last.prompt == f"My name is {person} and you can write to me at {email}."
    assert answer.text == LETTER


def test_a_tool_call_comes_back_with_real_values(converse, provider, stream):
    provider.script(lambda request: Reply(tool_calls=[ToolCall("send", {"text": request.prompt})]))

    answer = converse(stream=stream, tools=[tool("send", text={"type": "string"})]).say(LETTER)

    assert [(call.name, call.arguments) for call in answer.calls] == [("send", {"text": LETTER})]
    assert EMAIL not in provider.wire


@pytest.mark.parametrize("path", TEXT_ROUTES)
def test_every_route_that_carries_text_is_masked(caller, provider, path):
    response = caller.post(path, body_for(path, LETTER))

    assert response.status_code == 200, response.text
    assert response.headers["x-nymgate-redacted"] == "EMAIL=1,PERSON=1"
    assert provider.last.path == path
    assert provider.last.json["model"] == "test-model"
    assert "varga" not in provider.wire.lower()


def test_embeddings_are_those_of_the_masked_text(caller, provider):
    texts = [LETTER, "The parcel is late."]

    answer = caller.openai.embeddings.create(model="openai/test-model", input=texts)

    sent = provider.last.json["input"]
    assert (
        len(pseudonyms(sent[0])) == 3
    )  # each word of a name has its own, so that part of it matches
    assert sent[1] == texts[1]
    assert [item.embedding for item in answer.data] == [pytest.approx(vector(t)) for t in sent]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_legacy_completions_are_restored(caller, provider, stream):
    answer = caller.openai.completions.create(
        model="openai/test-model", prompt=LETTER, stream=stream
    )

    chunks = answer if stream else [answer]
    assert "".join(choice.text for chunk in chunks for choice in chunk.choices) == LETTER
    assert EMAIL not in provider.wire


def test_a_value_keeps_its_pseudonym_within_a_tenant_only(gateway, caller, provider):
    for sender in (caller, gateway.caller(caller.tenant_id), gateway.caller()):
        sender.chat(f"Write to {EMAIL} today.").raise_for_status()

    ours, colleagues, strangers = (request.pseudonyms("EMAIL") for request in provider.requests)
    assert ours == colleagues != strangers


def test_the_provider_gets_its_own_key_and_none_of_the_callers_headers(caller, provider):
    headers = {"x-forwarded-user": EMAIL, "x-client-request-id": "order-77", "cookie": "a=crumb"}

    response = caller.post(
        "/v1/chat/completions",
        body_for("/v1/chat/completions", "Hello", user=EMAIL),
        headers=headers,
        params={"who": EMAIL},
    )

    assert response.headers["x-client-request-id"] == "order-77"
    assert response.headers["x-nymgate-served-by"] == "openai/test-model"
    assert response.headers["x-request-id"] == response.headers["x-nymgate-request-id"]
    assert provider.last.headers["authorization"] == f"Bearer {PROVIDER_KEY}"
    for private in (caller.key, "varga", "order-77", "crumb"):
        assert private not in provider.wire


def test_echo_shows_what_a_provider_would_have_received(caller, provider):
    answer = caller.openai.chat.completions.create(model="echo", messages=[user(LETTER)])

    assert pseudonyms(answer.choices[0].message.content, "EMAIL")
    assert not provider.requests


def test_a_preview_is_what_the_provider_then_gets(caller, provider):
    text = f"🙂 {LETTER}"

    preview = caller.post("/v1/redaction/preview", {"text": text}).json()
    assert not provider.requests
    caller.chat(text)

    assert preview["text"] == provider.last.prompt
    found = [(span["type"], text[span["start"] : span["end"]]) for span in preview["spans"]]
    assert found == [("PERSON", NAME), ("EMAIL", EMAIL)]


def test_models_are_listed_and_an_unknown_one_is_refused(caller, provider):
    assert "openai/test-model" in [model.id for model in caller.openai.models.list()]
    assert caller.openai.models.retrieve("openai/test-model").id == "openai/test-model"
    assert refusal(caller.chat("Hello", model="no-such-model")) == (404, "model_not_found")
    assert not provider.requests


def test_a_trusted_provider_gets_real_values_and_no_other_does(start_gateway, provider):
    caller = start_gateway({"providers": {"mistral": {"trusted": True}}}).caller()

    caller.chat(LETTER, model="mistral/test-model")
    caller.chat(LETTER, model="openai/test-model")

    trusted, other = provider.requests
    assert trusted.prompt == LETTER
    assert "varga" not in other.text.lower()
