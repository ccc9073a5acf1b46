import time
from collections import Counter

import openai
import pytest

from tests.support.accounts import (
    CALL_TOKENS,
    CALL_USD,
    burst,
    chat_body,
    code,
    events,
    own,
    rows,
    set_cap,
    usage,
)
from tests.support.exchange import frame
from tests.support.process import eventually
from tests.support.provider import Reply

STATE = "x-nymgate-quota-state"
LIMIT = "x-nymgate-output-limit"


@pytest.mark.parametrize("holder", ["tenant", "key", "user"])
@pytest.mark.parametrize("limit", [{"max_tokens": 5}, {}], ids=["limited", "open"])
@pytest.mark.parametrize(
    ("cap", "refusal"),
    [
        ({"requests": 4}, "quota_exceeded"),
        ({"tokens": 4 * CALL_TOKENS}, "quota_exceeded"),
        ({"cost": 0.00008}, "budget_exceeded"),
    ],
)
def test_a_budget_for_four_calls_serves_four(caller, provider, holder, limit, cap, refusal):
    set_cap(caller, holder, **cap)
    assert [code(caller.chat("Hi", **limit)) for _ in range(6)] == ["ok"] * 4 + [refusal] * 2
    assert len(provider.requests) == 4
    [standing] = usage(caller)["limits"]
    assert (standing["scope"], standing["remaining"]) == (holder, 0)


@pytest.mark.parametrize("window", ["day", "month"])
def test_a_spent_budget_says_when_to_come_back(caller, window):
    set_cap(caller, window=window, cost=0)
    with pytest.raises(openai.RateLimitError) as refused:
        caller.openai.chat.completions.create(**chat_body())
    headers = refused.value.response.headers
    assert (headers["x-should-retry"], headers[STATE]) == ("false", "hard-exceeded")
    reset = usage(caller, window=window)["until"]
    assert int(headers["retry-after"]) == pytest.approx(reset - time.time(), abs=5)


def test_holds_refuse_only_for_now(caller, provider):
    provider.default = Reply(delay=1)
    set_cap(caller, requests=2)
    refused = [r for r in burst([caller.gateway], caller, 6) if r.is_error]
    assert len(refused) == 4
    assert {(r.headers["retry-after"], r.headers["x-should-retry"]) for r in refused} == {
        ("1", "true")
    }


def test_a_cap_counts_what_was_spent_before_it(caller):
    for _ in range(3):
        caller.chat("Hi")
    set_cap(caller, tokens=4 * CALL_TOKENS)
    assert [code(caller.chat("Hi", max_tokens=5)) for _ in range(2)] == ["ok", "quota_exceeded"]

    own(caller, "DELETE", "/quota")
    caller.chat("Hi")
    usage(caller)
    set_cap(caller, tokens=6 * CALL_TOKENS)
    assert [code(caller.chat("Hi", max_tokens=5)) for _ in range(2)] == ["ok", "quota_exceeded"]


def test_failed_and_refused_calls_use_up_nothing(caller, provider):
    set_cap(caller, requests=1, cost=CALL_USD)
    provider.script(Reply(status=400))
    assert caller.chat("Hi", max_tokens=5).status_code == 400
    assert code(caller.chat("Hi", max_tokens=5000)) == "budget_exceeded"
    assert code(caller.chat("Hi", model="none/such")) == "model_not_found"
    assert code(caller.chat("Hi", max_tokens=5)) == "ok"


def test_each_end_user_has_a_budget_and_unnamed_calls_share_one(caller):
    other_key = caller.gateway.caller(caller.tenant_id)
    set_cap(caller, "user", requests=1)
    assert code(caller.chat("Hi", user="ana")) == "ok"
    assert code(other_key.chat("Hi", headers={"x-nymgate-user": "ana"})) == "quota_exceeded"
    assert code(caller.chat("Hi", user="bo")) == "ok"
    assert [code(caller.chat("Hi")) for _ in range(2)] == ["ok", "quota_exceeded"]
    assert code(other_key.chat("Hi")) == "ok"


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/v1/chat/completions", chat_body(), "max_completion_tokens"),
        ("/v1/chat/completions", chat_body(max_tokens=-1, stream=True), "max_completion_tokens"),
        ("/v1/chat/completions", chat_body(model="mistral/test-model"), "max_tokens"),
        ("/v1/chat/completions", chat_body(model="anthropic/test-model"), "max_tokens"),
        ("/v1/completions", {"model": "openai/test-model", "prompt": "Hi"}, "max_tokens"),
        ("/v1/responses", {"model": "openai/test-model", "input": "Hi"}, "max_output_tokens"),
        ("/v1/messages", chat_body(model="anthropic/test-model"), "max_tokens"),
    ],
)
def test_an_open_answer_gets_a_share_of_the_budget(caller, provider, path, body, field):
    set_cap(caller, tokens=2000)
    imposed = int(caller.post(path, body).raise_for_status().headers[LIMIT])
    assert provider.last.json[field] == imposed
    assert 400 < imposed < 500


def test_an_ample_budget_or_the_callers_own_limit_is_left_alone(caller, provider):
    set_cap(caller, cost=100)
    assert LIMIT not in caller.chat("Hi").headers
    assert provider.last.json.keys() == {"model", "messages"}
    set_cap(caller, tokens=2000)
    assert LIMIT not in caller.chat("Hi", max_tokens=1500).headers


def test_open_answers_neither_overspend_nor_starve_each_other(caller, provider):
    provider.default = lambda r: Reply(output_tokens=r.json["max_completion_tokens"], delay=0.5)
    set_cap(caller, tokens=10_000)
    served = Counter(map(code, burst([caller.gateway], caller, 30)))["ok"]
    assert served >= 8
    assert usage(caller)["total_tokens"] <= 10_000


def test_the_worst_case_counts_every_choice_and_prompt(caller):
    set_cap(caller, tokens=1000)
    assert code(caller.chat("Hi", max_tokens=300, n=4)) == "quota_exceeded"
    several = {"model": "openai/test-model", "prompt": ["a", "b"], "best_of": 2, "max_tokens": 300}
    assert code(caller.post("/v1/completions", several)) == "quota_exceeded"
    assert int(caller.chat("Hi", n=2).headers[LIMIT]) < 125


def test_the_worst_case_counts_stored_context(caller, provider):
    provider.script(Reply(input_tokens=5000))
    request = {"model": "openai/test-model", "input": "Hi", "max_output_tokens": 20}
    first = caller.post("/v1/responses", request).json()
    set_cap(caller, tokens=8000)
    follow_up = {**request, "previous_response_id": first["id"]}
    assert code(caller.post("/v1/responses", follow_up)) == "quota_exceeded"
    set_cap(caller, tokens=11_000)
    assert code(caller.post("/v1/responses", follow_up)) == "ok"


def billed_failure():
    counts = {"prompt_tokens": 400, "completion_tokens": 0}
    return Reply(events=[frame({"usage": counts, "error": {"message": "Overloaded", "code": 503}})])


def test_a_billed_attempt_is_charged_and_must_fit_beside_the_next(caller, provider):
    provider.script(billed_failure())
    assert caller.chat("Hi", model="answer", stream=True, max_tokens=5).is_success
    assert usage(caller)["total_tokens"] == 400 + CALL_TOKENS

    set_cap(caller, tokens=900)
    provider.reset()
    provider.script(billed_failure())
    assert code(caller.chat("Hi", model="answer", stream=True, max_tokens=5)) == "quota_exceeded"
    assert len(provider.requests) == 1
    assert usage(caller)["total_tokens"] == 800 + CALL_TOKENS


def test_a_background_response_is_charged_its_limit_until_its_usage_is_seen(caller):
    set_cap(caller, tokens=1000)
    responses = caller.openai.responses
    made = responses.create(
        model="openai/test-model", input="Hi", background=True, max_output_tokens=900
    )
    assert usage(caller)["completion_tokens"] == 900
    assert code(caller.chat("Hi", max_tokens=500)) == "quota_exceeded"

    for _ in range(2):
        responses.retrieve(made.id)
    totals = usage(caller)
    assert (totals["requests"], totals["cost_usd"], totals["estimated_requests"]) == (
        1,
        CALL_USD,
        0,
    )
    assert code(caller.chat("Hi", max_tokens=500)) == "ok"


def test_an_unpriced_model_is_refused_only_under_a_cost_cap(caller, provider):
    set_cap(caller, tokens=10_000)
    assert code(caller.chat("Hi", model="mistral/test-model")) == "ok"
    set_cap(caller, cost=5)
    response = caller.chat("Hi", model="mistral/test-model")
    assert (response.status_code, code(response)) == (400, "model_unpriced")
    assert len(provider.requests) == 1


def test_states_and_events_follow_the_thresholds_once(caller):
    quota = {"day": {"requests": {"cap": 4, "soft_threshold_pct": 50}}}
    own(caller, "PUT", "/quota", quota).raise_for_status()
    states = [caller.chat("Hi").headers[STATE] for _ in range(7)]
    assert states == ["ok"] * 2 + ["soft-exceeded"] * 2 + ["hard-exceeded"] * 3

    eventually(lambda: len(events(caller)) >= 2)
    kinds = sorted(event["type"] for event in events(caller))
    assert kinds == ["quota.hard_cap_reached", "quota.threshold_crossed"]


def test_observe_mode_counts_and_refuses_nothing(caller):
    set_cap(caller, mode="observe", tokens=CALL_TOKENS, cost=1)
    answers = [caller.chat("Hi", model="mistral/test-model") for _ in range(2)]
    assert [(code(a), a.headers[STATE]) for a in answers] == [("ok", "ok"), ("ok", "hard-exceeded")]
    assert LIMIT not in answers[0].headers


def test_a_cache_hit_is_a_request_that_costs_nothing(caller, provider):
    set_cap(caller, requests=3, tokens=CALL_TOKENS)
    options = {"headers": {"x-nymgate-cache": "prefer"}, "temperature": 0, "max_tokens": 5}
    assert [code(caller.chat("Hi", **options)) for _ in range(4)] == ["ok"] * 3 + ["quota_exceeded"]
    assert not {"x-nymgate-cache", "x-nymgate-served-by"} & {*caller.chat("Hi", **options).headers}
    totals = usage(caller)
    assert (totals["requests"], totals["cache_hits"], totals["cost_usd"]) == (3, 2, CALL_USD)
    assert len(rows(caller)) == 3


def test_an_answer_under_an_imposed_limit_is_not_cached(caller, provider):
    set_cap(caller, tokens=2000)
    for _ in range(2):
        caller.chat("Hi", headers={"x-nymgate-cache": "prefer"}, temperature=0)
    assert len(provider.requests) == 2


def test_the_products_own_calls_are_metered_and_budgeted(caller, provider):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}
    set_cap(caller, requests=3)
    provider.script(*[Reply('{"n": "one"}'), Reply('{"n": 1}')] * 2)
    response = caller.chat("Hi", response_format=wanted).raise_for_status()
    assert {row["parent_id"] for row in rows(caller)} == {None, response.headers["x-request-id"]}
    assert caller.chat("Hi", response_format=wanted).is_error
    assert len(provider.requests) == 3
