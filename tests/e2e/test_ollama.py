"""All three APIs, and embeddings, against a real model server."""

import math
import shutil
from pathlib import Path

import pytest

from tests.support.gateway import Gateway, merged
from tests.support.ollama import Ollama
from tests.support.process import TOOLS
from tests.support.samples import EMAIL, body_for

MODELS = {"smol": "SmolLM2-135M-Instruct", "minilm": "all-MiniLM-L6-v2"}

pytestmark = pytest.mark.skipif(
    not (TOOLS and shutil.which("ollama")),
    reason="Ollama and its models are not installed: source .ci/install-tools",
)


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with Ollama(tmp_path_factory.mktemp("ollama")) as ollama:
        for name, folder in MODELS.items():
            ollama.import_model(name, Path(TOOLS, folder))
        yield ollama
    shutil.rmtree(ollama.directory / ".ollama")


def bound_to(ollama, model):
    return {
        "providers": {"local": {"kind": "ollama", "base_url": ollama.url}},
        "tiers": {"answer": [f"local/{model}"], "embeddings": ["local/minilm"]},
    }


@pytest.fixture(scope="module")
def gateway(new_gateway, ollama):
    with new_gateway(bound_to(ollama, "smol")) as gateway:
        yield gateway


def test_a_real_model_repeats_a_pseudonym_and_the_client_reads_the_value(api, gateway, stream):
    """So small a model now and then miscopies a pseudonym; each new tenant draws another."""
    limit = {"max_output_tokens" if api.path == "/v1/responses" else "max_tokens": 24}
    options = {"stream": stream, "extra_body": {"temperature": 0}, **limit}

    answers = (
        api(gateway.caller(), "answer", **options).say(f"Repeat this exactly: {EMAIL}").text
        for _ in range(6)
    )

    assert any(EMAIL in answer for answer in answers)


def test_the_real_model_never_had_the_value(caller, ollama):
    """Token counts are all that Ollama tells of a prompt: they are those of the masked one."""
    text = f"Write to {'very.' * 12}{EMAIL} today."
    masked = caller.post("/v1/redaction/preview", {"text": text}).json()["text"]

    def prompt_tokens(send, model, content):
        path = "/v1/chat/completions"
        response = send(path, body_for(path, content, model=model, max_tokens=1))
        return response.json()["usage"]["prompt_tokens"]

    def direct(path, body):
        return ollama.http.post(path, json=body)

    through_gateway = prompt_tokens(caller.post, "answer", text)
    assert through_gateway == prompt_tokens(direct, "smol", masked)
    assert through_gateway < prompt_tokens(direct, "smol", text)


def test_real_embeddings_still_find_the_right_text(caller):
    texts = [f"Where is the parcel for {EMAIL}?", f"Track the delivery to {EMAIL}.", "Tax law"]

    answer = caller.openai.embeddings.create(model="embeddings", input=texts)

    query, near, far = (item.embedding for item in answer.data)
    assert len(query) == 384
    assert math.dist(query, near) < math.dist(query, far)


def test_a_model_that_was_never_pulled_refuses_boot(default_config, ollama, tmp_path):
    gateway = Gateway(tmp_path, merged(default_config, bound_to(ollama, "qwen3:4b")))

    result = gateway.cli("serve", "--port", str(gateway.port))

    assert result.returncode != 0
    assert "ollama pull qwen3:4b" in result.stdout + result.stderr
