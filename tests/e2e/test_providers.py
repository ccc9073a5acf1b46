"""Each kind of provider is spoken to in its own way, and all of them fail in one."""

import anthropic
import openai
import pytest

from tests.support.conversation import Chat, Messages
from tests.support.exchange import Reply, frame
from tests.support.gateway import PROVIDER_KEY, provider_config
from tests.support.samples import CHAT, LETTER, MESSAGES, RESPONSES, body_for, refusal, user

BEARER = {"authorization": f"Bearer {PROVIDER_KEY}"}
# The credential that each kind takes, and the APIs that it speaks itself.
KINDS = {
    "openai": (BEARER, [CHAT, RESPONSES]),
    "anthropic": ({"x-api-key": PROVIDER_KEY}, [MESSAGES]),
    "azure": ({"api-key": PROVIDER_KEY}, [CHAT, RESPONSES]),
    "bedrock": (BEARER, [CHAT, RESPONSES]),
    "gemini": (BEARER, [CHAT]),
    "mistral": (BEARER, [CHAT]),
    "deepseek": (BEARER, [CHAT]),
    "groq": (BEARER, [CHAT]),
    "openrouter": (BEARER, [CHAT]),
    "vllm": (BEARER, [CHAT]),
    "llamacpp": (BEARER, [CHAT]),
    "ollama": (BEARER, [CHAT, RESPONSES, MESSAGES]),
}


@pytest.fixture(scope="module")
def gateway(new_gateway, shared_provider):
    providers = {kind: provider_config(shared_provider, kind) for kind in KINDS}
    with new_gateway({"providers": providers}) as gateway:
        yield gateway


@pytest.mark.parametrize("kind", KINDS)
def test_every_client_reaches_every_kind(api, caller, provider, kind, stream):
    credential, native = KINDS[kind]

    answer = api(caller, f"{kind}/test-model", stream=stream).say(LETTER)

    assert answer.text == LETTER
    assert provider.last.path == (api.path if api.path in native else native[0])
    sent = provider.last.headers
    assert {name: value for name, value in sent.items() if PROVIDER_KEY in value} == credential
    assert "varga" not in provider.wire.lower()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("openai", {"max_completion_tokens": 50, "seed": 7, "store": False}),
        ("gemini", {"max_completion_tokens": 50, "seed": 7}),
        ("groq", {"max_completion_tokens": 50, "seed": 7}),
        ("mistral", {"max_tokens": 50, "random_seed": 7}),
        ("deepseek", {"max_tokens": 50, "seed": 7, "store": False}),
        ("ollama", {"max_tokens": 50, "seed": 7, "store": False}),
    ],
)
def test_parameters_are_renamed_or_left_out_as_the_kind_needs(caller, provider, kind, expected):
    caller.chat("Hello", f"{kind}/test-model", max_completion_tokens=50, seed=7, store=False)

    assert provider.last.json == {"model": "test-model", "messages": [user("Hello")], **expected}


@pytest.mark.parametrize("kind", ["anthropic", "deepseek", "groq"])
def test_a_kind_that_does_not_embed_is_not_asked_to(caller, provider, kind):
    body = body_for("/v1/embeddings", "Hello", model=f"{kind}/test-model")

    assert refusal(caller.post("/v1/embeddings", body)) == (404, "not_supported")
    assert not provider.requests


def test_anthropics_version_and_betas_are_forwarded(caller, provider):
    headers = {"anthropic-version": "2026-10-21", "anthropic-beta": "one-2026-01-01,two-2026-02-02"}

    caller.post(f"{MESSAGES}?beta=true", body_for(MESSAGES, "Hello"), headers=headers)

    assert provider.last.headers.items() >= headers.items()
    assert provider.last.query == "beta=true"


WORDING = "the prompt is too long"
ERROR_SHAPES = {
    "openai": Reply(status=400, body={"error": {"message": WORDING, "code": "too_long"}}),
    "anthropic": Reply(status=400, body={"type": "error", "error": {"message": WORDING}}),
    "gemini": Reply(status=400, body=[{"error": {"code": 400, "message": WORDING}}]),
    "mistral": Reply(status=400, body={"object": "error", "message": WORDING}),
    "openrouter": Reply(status=200, body={"error": {"code": 400, "message": WORDING}}),
    "llamacpp": Reply(status=400, body={"error": {"code": 400, "message": WORDING}}),
    "ollama": Reply(status=400, body={"error": WORDING}),
}


@pytest.mark.parametrize("kind", ERROR_SHAPES)
def test_a_refusal_of_any_shape_reaches_the_client_in_its_own(api, caller, provider, kind):
    provider.default = ERROR_SHAPES[kind]

    response = caller.post(api.path, body_for(api.path, "Hello", model=f"{kind}/test-model"))

    assert response.status_code == 400
    assert response.json()["error"]["message"] == WORDING
    assert (response.json().get("type") == "error") == (api is Messages)
    assert len(provider.requests) == 1


def chunk(delta, finish_reason=None, **fields):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return frame({"id": "c", "object": "chat.completion.chunk", "choices": [choice], **fields})


DONE = "data: [DONE]\n\n"
ODD_STREAMS = {
    "azure": lambda a, b: [
        frame({"id": "", "choices": [], "prompt_filter_results": []}),
        chunk({"content": a}),
        frame({"id": "", "choices": [{"index": 0, "content_filter_results": {}}]}),
        chunk({"content": b}, "stop"),
    ],
    "mistral": lambda a, b: [
        chunk({"content": [{"type": "text", "text": a}]}),
        chunk({"content": b}, "stop"),
    ],
    "openrouter": lambda a, b: [
        ": OPENROUTER PROCESSING\n\n",
        chunk({"content": a}),
        ": OPENROUTER PROCESSING\n\n",
        chunk({"content": b}, "stop"),
    ],
    "vllm": lambda a, b: [
        chunk({"content": a}).replace("\n", "\r\n"),
        chunk({"content": b}, "stop").replace("data: ", "data:"),
    ],
}


@pytest.mark.parametrize("kind", ODD_STREAMS)
def test_a_kinds_own_way_of_streaming_is_restored(caller, provider, kind):
    def halves(request):
        cut = request.prompt.index("PERSON_") + 9
        return Reply(events=[*ODD_STREAMS[kind](request.prompt[:cut], request.prompt[cut:]), DONE])

    provider.script(halves)

    assert Messages(caller, f"{kind}/test-model", stream=True).say(LETTER).text == LETTER


def test_an_error_inside_a_groq_stream_is_raised(api, caller, provider):
    failure = chunk({}, x_groq={"error": "over capacity"})
    provider.default = Reply(events=[chunk({"role": "assistant", "content": "Hel"}), failure, DONE])

    with pytest.raises((openai.APIError, anthropic.APIError), match="over capacity"):
        api(caller, "groq/test-model", stream=True).say("Hello")


@pytest.mark.parametrize(
    ("status", "expected"), [(401, (502, "upstream_exhausted")), (429, (429, "rate_limited"))]
)
def test_trouble_with_the_providers_key_is_not_blamed_on_the_callers(
    start_gateway, provider, status, expected
):
    provider.default = Reply(status=status, headers={"retry-after": 30})

    assert refusal(start_gateway().caller().chat("Hello")) == expected


def test_a_chain_falls_back_across_vendors(api, start_gateway, provider, stream):
    chain = ["openai/test-model", "anthropic/test-model"]
    caller = start_gateway({"tiers": {"answer": chain}}).caller()
    provider.default = lambda request: Reply(status=200 if request.path == MESSAGES else 503)

    assert api(caller, "answer", stream=stream).say(LETTER).text == LETTER
    headers = caller.chat(LETTER, "answer").headers
    assert (headers["x-nymgate-served-by"], headers["x-nymgate-fallback-depth"]) == (chain[1], "1")
    assert "varga" not in provider.wire.lower()


def test_a_chain_with_one_untrusted_provider_is_masked_for_all(start_gateway, provider):
    chain = ["mistral/test-model", "openai/test-model"]
    changes = {"providers": {"mistral": {"trusted": True}}, "tiers": {"answer": chain}}

    assert Chat(start_gateway(changes).caller(), "answer").say(LETTER).text == LETTER
    assert "varga" not in provider.wire.lower()
