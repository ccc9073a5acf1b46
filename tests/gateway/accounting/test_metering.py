import json

import httpx
import pytest

from tests.support.accounts import CALL_USD, chat_body, own, rows, usage
from tests.support.conversation import APIS
from tests.support.exchange import frame
from tests.support.gateway import provider_config
from tests.support.process import eventually
from tests.support.provider import Reply

FIFTY_PIECES = Reply("word " * 50, gap=0.05)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("api", APIS)
def test_cost_is_exact_with_cached_tokens(caller, provider, api, kind, stream):
    provider.script(Reply("Done", input_tokens=1000, cached_tokens=800, output_tokens=100))
    api(caller, f"{kind}/test-model", stream=stream).say("Hi")

    totals = usage(caller)
    assert (totals["cost_usd"], totals["cost_nanodollars"]) == (0.00048, 480_000)
    assert (totals["requests"], totals["total_tokens"], totals["cached_tokens"]) == (1, 1100, 800)
    assert totals["estimated_requests"] == 0


@pytest.mark.parametrize("asks", [False, True])
def test_the_usage_chunk_reaches_only_a_client_that_asked(caller, provider, asks):
    options = {"stream_options": {"include_usage": True}} if asks else {}
    chunks = list(caller.openai.chat.completions.create(**chat_body(stream=True, **options)))

    assert provider.last.json["stream_options"] == {"include_usage": True}
    assert sum(not chunk.choices for chunk in chunks) == asks
    assert usage(caller)["cost_usd"] == CALL_USD


def test_text_that_shares_a_chunk_with_usage_is_kept(caller, provider):
    choice = {"index": 0, "delta": {"content": "All of it"}, "finish_reason": "stop"}
    counts = {"prompt_tokens": 7, "completion_tokens": 3}
    provider.script(
        Reply(events=[frame({"choices": [choice], "usage": counts}), "data: [DONE]\n\n"])
    )
    assert "All of it" in caller.chat("Hi", stream=True).text
    assert usage(caller)["total_tokens"] == 10


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", chat_body()),
        ("/v1/messages", chat_body(model="anthropic/test-model", max_tokens=500)),
        ("/v1/responses", {"model": "openai/test-model", "input": "Hi"}),
    ],
)
def test_an_abandoned_stream_is_charged_an_estimate(caller, provider, path, body):
    provider.script(FIFTY_PIECES)
    with caller.stream(path, {**body, "stream": True}) as response:
        pieces = (line for line in response.iter_lines() if "word" in line)
        for _ in range(5):
            next(pieces)

    assert provider.last.hung_up.wait(5)
    [row] = eventually(lambda: rows(caller))
    assert (row["status"], row["estimated"], row["requests"]) == (499, True, 1)
    assert row["prompt_tokens"] > 0
    assert 5 <= row["completion_tokens"] < 50
    assert row["cost_nanodollars"] == row["prompt_tokens"] * 1000 + row["completion_tokens"] * 2000


def test_a_cut_stream_is_charged_for_what_came(caller, provider):
    provider.script(Reply("word " * 50, die_after=21))
    assert "upstream_error" in caller.chat("Hi", stream=True).text
    [row] = rows(caller)
    assert (row["estimated"], row["completion_tokens"], row["requests"]) == (True, 25, 1)


def test_an_answer_without_usage_is_charged_an_estimate(caller, provider):
    message = {"role": "assistant", "content": "four" * 100}
    provider.script(Reply(body={"choices": [{"index": 0, "message": message}]}))
    caller.chat("abc " * 200).raise_for_status()
    [row] = rows(caller)
    assert (row["estimated"], row["prompt_tokens"], row["completion_tokens"]) == (True, 201, 100)


@pytest.mark.parametrize("status", [400, 500])
def test_a_failed_call_costs_nothing_and_is_listed(caller, provider, status):
    provider.default = Reply(status=status)
    response = caller.chat("Hi")

    totals = usage(caller)
    assert (totals["requests"], totals["total_tokens"], totals["failed_requests"]) == (0, 0, 1)
    [row] = rows(caller)
    assert (row["id"], row["status"]) == (response.headers["x-request-id"], response.status_code)
    assert row["attempts"][0]["status"] == status


def test_every_route_is_metered_and_free_ones_cost_nothing(caller):
    model = "openai/test-model"
    for path, body in {
        "/v1/embeddings": {"model": model, "input": "Hi"},
        "/v1/completions": {"model": model, "prompt": "Hi"},
        "/v1/responses/compact": {"model": model, "input": "Hi"},
        "/v1/moderations": {"model": model, "input": "Hi"},
        "/v1/responses/input_tokens": {"model": model, "input": "Hi"},
        "/v1/messages/count_tokens": chat_body(model="anthropic/test-model"),
    }.items():
        caller.post(path, body).raise_for_status()

    found = rows(caller)
    assert len(found) == usage(caller)["requests"] == 6
    billed = {row["route"] for row in found if row["cost_nanodollars"]}
    assert billed == {"/v1/embeddings", "/v1/completions", "/v1/responses/compact"}


def test_an_unknown_price_is_not_taken_for_zero(caller):
    caller.chat("Hi", model="mistral/test-model").raise_for_status()
    assert rows(caller)[0]["cost_usd"] is None
    assert usage(caller)["unpriced_requests"] == 1


def test_reading_a_stored_response_is_not_billed_again(caller):
    made = caller.openai.responses.create(model="openai/test-model", input="Hi")
    caller.openai.responses.retrieve(made.id)
    totals = usage(caller)
    assert (totals["requests"], totals["cost_usd"], len(rows(caller))) == (1, CALL_USD, 2)


def test_absurd_counts_and_names_cannot_block_the_store(caller, provider):
    provider.script(Reply(input_tokens=10**30, output_tokens=10**25))
    caller.chat("Hi", user="a\0b" * 5000).raise_for_status()
    caller.chat("Hi").raise_for_status()
    assert usage(caller)["requests"] == 2


def test_a_row_has_counts_and_no_text(caller):
    label = {"x-client-request-id": "job-7"}
    caller.chat("Write to ilse@varga.example", headers=label, user="tomas@reyk.example")

    [row] = rows(caller)
    assert (row["redacted"], row["client_request_id"]) == ({"EMAIL": 1}, "job-7")
    assert row["user"] == "tomas@reyk.example"
    assert "ilse" not in json.dumps(row)
    files = [path for path in caller.gateway.data_dir.rglob("*") if path.is_file()]
    assert not any(b"reyk" in path.read_bytes() for path in files)
    assert "reyk" not in caller.gateway.logs + caller.gateway.metrics()


def test_metrics_count_tokens_and_cost(caller):
    caller.chat("Hi")
    metrics = caller.gateway.metrics()
    assert 'nymgate_tokens_total{kind="prompt",model="test-model",provider="openai"}' in metrics
    assert 'nymgate_cost_usd_total{model="test-model",provider="openai"}' in metrics


def test_a_caller_who_leaves_between_attempts_pays_for_no_answer(start_gateway, provider):
    caller = start_gateway({"routing": {"backoff": 5}}).caller()
    caller.chat("Hi").raise_for_status()
    provider.script(Reply(status=500))
    with pytest.raises(httpx.TimeoutException):
        caller.post("/v1/chat/completions", chat_body(), timeout=1)
    eventually(lambda: len(rows(caller)) == 2)
    left = rows(caller)[0]
    assert (left["status"], left["requests"], left["prompt_tokens"]) == (499, 0, 0)


def test_the_metrics_do_not_name_a_tenants_own_provider(caller, provider):
    fields = {"name": "acme-private", **provider_config(provider)}
    own(caller, "POST", "/providers", fields).raise_for_status()
    caller.chat("Hi", model="acme-private/test-model").raise_for_status()
    metrics = caller.gateway.metrics()
    assert "acme-private" not in metrics
    assert 'nymgate_tokens_total{kind="prompt",model="(tenant)",provider="(tenant)"} 10' in metrics
