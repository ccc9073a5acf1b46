"""Key pools and breakers, as callers and operators meet them."""

import time

import httpx
import pytest

from tests.support.exchange import Reply
from tests.support.gateway import provider_config
from tests.support.process import eventually
from tests.support.routing import events, failures, manage, new_model, route, served_by
from tests.support.samples import CHAT, RESPONSES, body_for, refusal

KEYS = [f"env:PROVIDER_KEY_{name}" for name in "ABC"]


@pytest.fixture
def pool(caller, first):
    """Gives the caller's tenant the provider `pool`, and takes what each of its keys answers."""
    manage(caller, "POST", "/providers", provider_config(first, name="pool", keys=KEYS))
    replies = {}
    first.default = lambda request: replies.get(key_of(request), Reply())
    return replies


def key_of(request):
    return request.headers["authorization"].split("-")[2]


def keys_used(provider):
    return "".join(map(key_of, provider.requests))


def throttled(seconds):
    return Reply(status=429, headers={"retry-after": seconds})


def test_keys_rotate_before_candidates_and_stay_away(caller, pool, first, second):
    pool.update(a=Reply(status=401), b=throttled(30))
    route(caller, "pool/m", "second-openai/test-model")

    assert [served_by(caller.chat("Hi", model="routed")) for _ in range(3)] == ["pool/m"] * 3
    assert keys_used(first) == "abccc"
    assert not second.requests
    [own] = [
        p for p in caller.get("/v1/health").json()["catalog"]["providers"] if p["name"] == "pool"
    ]
    assert (own["status"], own["keys_set_aside"]) == ("degraded", 1)


def test_a_throttled_key_returns_after_its_rest_and_serves_other_models(caller, pool, first):
    first.script(throttled(1))

    for model in ("pool/m", "pool/other"):
        caller.chat("Hi", model=model)
    time.sleep(1.1)
    caller.chat("Hi", model="pool/m")

    assert keys_used(first) == "abaa"


def test_a_wholly_throttled_chain_says_when_to_return(caller, pool, first, second):
    pool.update(a=throttled(40), b=throttled(20), c=Reply(status=401))
    second.default = throttled(30)
    route(caller, "pool/m", f"second-openai/{new_model()}")

    for _ in range(7):
        response = caller.chat("Hi", model="routed")
        assert refusal(response) == (429, "rate_limited")
        assert 10 < int(response.headers["retry-after"]) <= 20

    assert (keys_used(first), len(second.requests)) == ("abc", 1)


def test_keys_that_were_all_rejected_are_a_last_resort(caller, pool):
    pool.update(dict.fromkeys("abc", Reply(status=401)))
    response = caller.chat("Hi", model="pool/m")
    pool.clear()

    assert refusal(response) == (502, "upstream_exhausted")
    assert response.headers["x-should-retry"] == "false"
    assert served_by(caller.chat("Hi", model="pool/m")) == "pool/m"


def test_a_follow_up_keeps_to_its_key(caller, pool, first, second):
    route(caller, "pool/m", "second-openai/m")
    stored = caller.post(RESPONSES, body_for(RESPONSES, "Hi", model="routed")).json()["id"]
    follow_up = body_for(RESPONSES, "More", model="routed", previous_response_id=stored)
    pool.update(a=throttled(30))

    assert refusal(caller.post(RESPONSES, follow_up)) == (429, "rate_limited")
    manage(caller, "PATCH", "/providers/pool", {"keys": KEYS[1:]})
    assert refusal(caller.post(RESPONSES, follow_up)) == (404, "resource_not_found")
    assert (keys_used(first), second.requests) == ("aa", [])


def breakers(caller, model):
    report = caller.get("/v1/health").json()
    return [each["state"] for each in report["breakers"] if each["model"] == model]


def trip(caller, first):
    model = new_model()
    route(caller, f"first-openai/{model}", "second-openai/test-model")
    first.default = Reply(status=500)
    for _ in range(5):
        assert served_by(caller.chat("Hi", model="routed")) == "second-openai/test-model"
    return model


def test_a_breaker_opens_and_one_probe_closes_it(caller, first):
    model = trip(caller, first)
    skipped = caller.chat("Hi", model=f"first-openai/{model}")

    assert failures(skipped) == [("first-openai", "breaker_open", None)]
    assert len(first.requests) == 5
    assert breakers(caller, model) == ["open"]

    first.default = Reply()
    eventually(lambda: breakers(caller, model) == ["half_open"])
    assert served_by(caller.chat("Hi", model="routed")) == f"first-openai/{model}"
    assert breakers(caller, model) == []
    for kind in ("breaker.closed", "breaker.opened"):
        assert [event["model"] for event in events(caller, kind)].count(model) == 1


def test_a_probe_without_a_verdict_lets_the_next_call_probe(caller, first):
    model = trip(caller, first)
    eventually(lambda: breakers(caller, model) == ["half_open"])
    first.script(Reply(status=400), Reply(delay=60), Reply())

    assert caller.chat("Hi", model="routed").status_code == 400
    with pytest.raises(httpx.ReadTimeout):
        caller.post(CHAT, body_for(CHAT, "Hi", model="routed"), timeout=1)
    assert first.last.hung_up.wait(10)

    assert served_by(caller.chat("Hi", model="routed")) == f"first-openai/{model}"


def test_one_tenants_failures_do_not_shut_out_another(caller, first):
    other, model = caller.gateway.caller(), trip(caller, first)
    first.default = Reply()

    assert breakers(other, model) == []
    assert caller.gateway.caller().chat("Hi", model=f"first-openai/{model}").status_code == 200


def test_a_provider_that_cannot_be_reached_is_skipped_for_everyone(caller):
    other, name = caller.gateway.caller(), f"absent-openai/{new_model()}"
    for _ in range(5):
        caller.chat("Hi", model=name)

    assert failures(other.chat("Hi", model=name)) == [("absent-openai", "breaker_open", None)]
    assert name.partition("/")[2] not in caller.gateway.metrics()


@pytest.mark.parametrize("status", [400, 429])
def test_refusals_open_no_breaker(caller, first, status):
    name = f"first-openai/{new_model()}"
    first.default = Reply(status=status)
    for _ in range(7):
        assert caller.chat("Hi", model=name).status_code == status
    first.default = Reply()

    assert served_by(caller.chat("Hi", model=name)) == name
