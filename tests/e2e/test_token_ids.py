"""Input given as token ids is text like any other."""

from pathlib import Path

import pytest
import tiktoken
from langchain_openai import OpenAIEmbeddings

from tests.support.dialects.vectors import vector
from tests.support.exchange import PSEUDONYM
from tests.support.process import TOOLS
from tests.support.samples import LETTER, body_for, refusal

MASKED = "My name is <> <> and you can write to me at <>."


@pytest.fixture
def caller(start_gateway, monkeypatch):
    if not (TOOLS and Path(TOOLS, "tiktoken").is_dir()):
        pytest.skip("The token vocabulary is not installed: source .ci/install-tools")
    cache = str(Path(TOOLS, "tiktoken"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", cache)
    return start_gateway(env={"TIKTOKEN_CACHE_DIR": cache}).caller()


def test_langchains_default_token_ids_go_out_as_masked_text(caller, provider):
    embeddings = OpenAIEmbeddings(
        model="openai/test-model", base_url=caller.base_url, api_key=caller.key
    )

    vectors = embeddings.embed_documents([LETTER, "The parcel is late."])

    sent = provider.last.json["input"]
    assert [PSEUDONYM.sub("<>", text) for text in sent] == [MASKED, "The parcel is late."]
    assert vectors == [pytest.approx(vector(text)) for text in sent]


def test_one_flat_list_of_ids_is_one_text_and_unknown_ids_are_refused(caller, provider):
    ids = tiktoken.get_encoding("cl100k_base").encode(LETTER)
    path = "/v1/embeddings"

    caller.post(path, body_for(path, ids)).raise_for_status()
    for unknown in ([10**9], [-1], [*ids, "text"], [["text"]]):
        assert caller.post(path, body_for(path, unknown)).status_code == 400

    [request] = provider.requests
    assert PSEUDONYM.sub("<>", request.prompt) == MASKED


def test_a_prompt_in_an_unknown_models_tokens_is_refused(caller, provider):
    response = caller.post("/v1/completions", body_for("/v1/completions", [9906, 1917]))

    assert refusal(response) == (400, "unredactable_content")
    assert not provider.requests


def test_without_the_vocabulary_the_refusal_names_the_clients_setting(
    start_gateway, provider, tmp_path
):
    caller = start_gateway(env={"TIKTOKEN_CACHE_DIR": tmp_path}).caller()

    response = caller.post("/v1/embeddings", body_for("/v1/embeddings", [[9906, 1917]]))

    assert response.status_code == 400
    assert "check_embedding_ctx_length" in response.json()["error"]["message"]
    assert not provider.requests
