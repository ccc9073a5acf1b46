import time
from collections import Counter

from tests.support.accounts import burst, chat_body, code, own, set_cap, set_limits
from tests.support.process import eventually
from tests.support.provider import Reply


def test_requests_per_minute_hold_in_a_burst(caller, provider):
    set_limits(caller, requests_per_minute=5)
    answers = burst([caller.gateway], caller, 20)
    assert Counter(map(code, answers)) == {"ok": 5, "rate_limited": 15}
    refusal = next(answer for answer in answers if answer.is_error)
    assert 50 < int(refusal.headers["retry-after"]) <= 60
    assert refusal.headers["x-should-retry"] == "true"


def test_a_refused_call_does_not_put_off_the_next(caller):
    set_limits(caller, requests_per_second=1)
    caller.chat("Hi")
    began = time.monotonic()
    eventually(lambda: caller.chat("Hi").is_success, timeout=5)
    assert time.monotonic() - began > 0.2


def test_calls_refused_further_down_use_up_no_rate(caller, provider):
    set_limits(caller, requests_per_minute=1, tokens_per_minute=100)
    set_cap(caller, tokens=50)
    provider.script(Reply(status=400))
    assert caller.chat("Hi", max_tokens=5).status_code == 400
    assert code(caller.chat("Hi", max_tokens=90)) == "quota_exceeded"
    assert code(caller.chat("Hi", model="none/such")) == "model_not_found"
    assert [code(caller.chat("Hi", max_tokens=5)) for _ in range(2)] == ["ok", "rate_limited"]


def test_tokens_per_minute_follow_reported_usage(caller, provider):
    set_limits(caller, tokens_per_minute=1000)
    provider.default = Reply(input_tokens=300, output_tokens=50)
    assert [code(caller.chat("Hi")) for _ in range(4)] == ["ok"] * 3 + ["rate_limited"]
    assert caller.chat("word " * 1000).headers["x-should-retry"] == "false"


def test_concurrency_is_given_back_however_a_call_ends(caller, provider):
    set_limits(caller, concurrency=2)
    provider.default = Reply(delay=1)
    assert Counter(map(code, burst([caller.gateway], caller, 6))) == {
        "ok": 2,
        "concurrency_exceeded": 4,
    }

    set_limits(caller, concurrency=1)
    provider.default = Reply()
    assert {code(caller.chat("Hi", stream=bool(n % 2))) for n in range(20)} == {"ok"}
    provider.script(Reply("word " * 50, stall_after=3))
    with caller.stream("/v1/chat/completions", chat_body(stream=True)):
        assert code(caller.chat("Hi")) == "concurrency_exceeded"
    eventually(lambda: caller.chat("Hi").is_success, timeout=5)


def test_a_keys_limits_bind_it_alone_and_beside_its_tenants(caller):
    other = caller.gateway.caller(caller.tenant_id)
    set_limits(caller, requests_per_minute=3)
    own(caller, "PUT", f"/keys/{caller.key_id}/limits", {"requests_per_minute": 1})
    assert [code(caller.chat("Hi")) for _ in range(3)] == ["ok"] + ["rate_limited"] * 2
    assert [code(other.chat("Hi")) for _ in range(3)] == ["ok"] * 2 + ["rate_limited"]
    assert caller.get("/v1/limits").json() == {
        "object": "limits",
        "tenant": {"requests_per_minute": 3},
        "key": {"requests_per_minute": 1},
    }


def test_the_configuration_gives_defaults_and_a_cap_on_calls_in_flight(start_gateway, provider):
    gateway = start_gateway({"limits": {"max_in_flight": 2, "requests_per_minute": 3}})
    caller = gateway.caller()
    provider.default = Reply(delay=0.5)
    assert Counter(map(code, burst([gateway], caller, 5))) == {"ok": 2, "concurrency_exceeded": 3}
    assert [code(caller.chat("Hi")) for _ in range(2)] == ["ok", "rate_limited"]
    set_limits(caller, requests_per_minute=10)
    assert code(caller.chat("Hi")) == "ok"
