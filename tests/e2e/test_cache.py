"""The response cache."""

import time

import pytest

from tests.support.backends import at
from tests.support.process import eventually
from tests.support.provider import Reply
from tests.support.samples import EMAIL, LETTER, OTHER_EMAIL, body_for, refusal, user

CHAT = "/v1/chat/completions"
PREFER = {"x-nymgate-cache": "prefer"}


def set_cache(caller, cache):
    caller.gateway.admin(
        "PATCH", f"/tenants/{caller.tenant_id}", {"cache": cache}
    ).raise_for_status()
    return caller


def outcome(response):
    assert response.is_success, response.text
    return response.headers.get("x-nymgate-cache")


def ask(caller, text=LETTER, **options):
    return outcome(caller.chat(text, **{"temperature": 0, **options}))


@pytest.fixture
def cached(caller):
    return set_cache(caller, True)


def test_it_is_opt_in(caller, provider):
    assert [ask(caller), ask(caller)] == [None, None]
    assert [ask(caller, headers=PREFER), ask(caller, headers=PREFER)] == ["miss", "hit"]
    assert len(provider.requests) == 3


@pytest.mark.parametrize("on, off", [(True, False), ({"enabled": True}, {"enabled": False})])
def test_a_tenants_setting_beats_the_header(caller, on, off):
    assert [ask(set_cache(caller, on)), ask(caller)] == ["miss", "hit"]
    assert ask(set_cache(caller, off), headers=PREFER) == "bypass"
    assert ask(set_cache(caller, on)) == "miss"


@pytest.mark.parametrize("path", [CHAT, "/v1/completions", "/v1/messages", "/v1/responses"])
def test_a_hit_is_the_same_answer_restored(cached, provider, path, stream):
    fields = {"store": False} if path == "/v1/responses" else {}
    body = body_for(path, LETTER, temperature=0, stream=stream, **fields)
    provider.default = Reply(cuts=500)

    first = cached.post(path, body)
    second = cached.gateway.caller(cached.tenant_id).post(path, dict(reversed(body.items())))

    assert (outcome(first), outcome(second), len(provider.requests)) == ("miss", "hit", 1)
    assert second.text == first.text and EMAIL in second.text
    for header in ("content-type", "x-nymgate-served-by", "x-nymgate-redacted"):
        assert second.headers[header] == first.headers[header]


def test_embeddings_need_no_temperature(cached):
    first, second = (cached.post("/v1/embeddings", body_for("/v1/embeddings", "Hi")) for _ in "12")

    assert (outcome(first), outcome(second)) == ("miss", "hit")
    assert second.json() == first.json()
    assert second.headers["x-nymgate-embedding-space"] == first.headers["x-nymgate-embedding-space"]


def test_a_bare_pseudonym_does_not_fetch_its_value(cached, provider):
    assert EMAIL in cached.chat(EMAIL, temperature=0).text
    [pseudonym] = provider.last.pseudonyms()

    answer = cached.gateway.caller(cached.tenant_id).chat(pseudonym, temperature=0)

    assert outcome(answer) == "hit"
    assert pseudonym in answer.text and EMAIL not in answer.text


def test_any_difference_misses(cached):
    assert {
        ask(cached, EMAIL),
        ask(cached, OTHER_EMAIL),
        ask(cached, EMAIL, seed=1),
        ask(cached, EMAIL, stream=True),
        ask(cached, EMAIL, model="mistral/test-model"),
        ask(cached, EMAIL, headers={"openai-beta": "x"}),
        ask(cached, "Hello"),
        ask(set_cache(cached.gateway.caller(), True), "Hello"),
    } == {"miss"}
    assert ask(cached, EMAIL, temperature=0.0) == "hit"


@pytest.mark.parametrize(
    "path, fields, reason",
    [
        (CHAT, {}, "temperature"),
        (CHAT, {"temperature": 0.1}, "temperature"),
        (CHAT, {"temperature": 0, "store": True}, "provider-state"),
        (CHAT, {"temperature": 0, "web_search_options": {}}, "provider-tools"),
        ("/v1/responses", {"temperature": 0}, "provider-state"),
        ("/v1/messages/count_tokens", {"temperature": 0}, "route"),
    ],
)
def test_what_is_never_cached(cached, provider, path, fields, reason):
    for _ in range(2):
        response = cached.post(path, body_for(path, "Hello", **fields))
        assert (outcome(response), response.headers["x-nymgate-cache-reason"]) == ("bypass", reason)
    assert len(provider.requests) == 2


def test_a_follow_up_to_a_stored_response_is_not_cached(cached):
    first = cached.post("/v1/responses", body_for("/v1/responses", "Hello")).json()
    fields = {"temperature": 0, "store": False, "previous_response_id": first["id"]}

    assert (
        outcome(cached.post("/v1/responses", body_for("/v1/responses", "So?", **fields)))
        == "bypass"
    )


@pytest.mark.parametrize(
    "changes", [{"providers": {"openai": {"trusted": True}}}, {"redaction": {"profile": "off"}}]
)
def test_a_call_that_skips_redaction_is_cached_too(start_gateway, changes):
    caller = set_cache(start_gateway(changes).caller(), True)

    assert [ask(caller), ask(caller)] == ["miss", "hit"]


def test_bypass_neither_reads_nor_writes(cached):
    bypass = {"x-nymgate-cache": "Bypass"}

    assert [ask(cached, headers=h) for h in (bypass, None, bypass)] == ["bypass", "miss", "bypass"]
    assert refusal(cached.chat("Hi", headers={"x-nymgate-cache": "yes"})) == (
        400,
        "invalid_request",
    )


@pytest.mark.parametrize("failure", [Reply(status=400), Reply(die_after=3), Reply(end_after=3)])
def test_a_failure_is_not_kept(cached, provider, failure):
    provider.script(failure)

    assert '"error"' in cached.chat(LETTER, temperature=0, stream=True).text
    assert ask(cached, stream=True) == "miss"


def test_a_hit_costs_nothing(start_gateway):
    prices = {"openai/test-model": {"input": 1000, "output": 1000}}
    caller = set_cache(start_gateway({"prices": prices}).caller(), True)

    assert [ask(caller) for _ in range(3)] == ["miss", "hit", "hit"]

    usage = eventually(lambda: (u := caller.get("/v1/usage").json())["requests"] == 3 and u)
    assert (usage["total_tokens"], usage["cost_usd"]) == (15, 0.015)


def test_an_answer_that_a_budget_cut_short_is_not_kept(cached, provider):
    quota = {"day": {"tokens": {"cap": 2000}}}
    cached.gateway.admin("PUT", f"/tenants/{cached.tenant_id}/quota", quota).raise_for_status()

    assert [ask(cached), ask(cached)] == ["miss", "miss"]
    assert [ask(cached, max_tokens=50), ask(cached, max_tokens=50)] == ["miss", "hit"]


def test_an_answer_expires(caller):
    assert ask(set_cache(caller, {"ttl_seconds": 1})) == "miss"
    time.sleep(1.1)

    assert ask(caller) == "miss"


def test_it_is_bounded(start_gateway, provider):
    caller = set_cache(start_gateway({"cache": {"size_mb": 1}}).caller(), True)
    provider.default = Reply("x " * 50_000)
    for seed in range(12):
        ask(caller, seed=seed)

    assert (ask(caller, seed=11), ask(caller, seed=0)) == ("hit", "miss")
    provider.default = Reply("x " * 100_000)
    assert [ask(caller, "Too large"), ask(caller, "Too large")] == ["miss", "miss"]


def test_a_flush_reaches_every_replica_and_one_tenant(backend):
    gateways = backend.start()
    flushed, spared = (set_cache(gateways[0].caller(), True) for _ in range(2))
    time.sleep(1)
    for gateway in gateways:
        for caller in (at(gateway, flushed), at(gateway, spared)):
            assert [ask(caller), ask(caller)] == ["miss", "hit"]

    assert gateways[0].admin("POST", f"/tenants/{flushed.tenant_id}/cache/flush").status_code == 200

    assert ask(flushed) == "miss"
    for gateway in gateways[1:]:
        eventually(lambda g=gateway: ask(at(g, flushed)) == "miss", timeout=2)
    assert {ask(at(gateway, spared)) for gateway in gateways} == {"hit"}


def test_an_answer_under_way_does_not_outlive_a_flush(cached, provider):
    def flush_meanwhile(request):
        cached.gateway.admin("POST", f"/tenants/{cached.tenant_id}/cache/flush")
        return Reply()

    provider.script(flush_meanwhile)

    assert [ask(cached) for _ in range(3)] == ["miss", "miss", "hit"]


def test_the_sdk_reads_a_replayed_stream(cached):
    options = {"model": "openai/test-model", "messages": [user(LETTER)], "temperature": 0}
    for _ in range(2):
        chunks = cached.openai.chat.completions.create(stream=True, **options)

        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == LETTER
    assert outcome(chunks.response) == "hit"
