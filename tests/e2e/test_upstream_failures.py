"""Providers that fail, go quiet or redirect, and clients that leave."""

import anthropic
import httpx
import openai
import pytest

from tests.support.exchange import Reply
from tests.support.gateway import PROVIDER_KEY, bearer
from tests.support.process import eventually
from tests.support.samples import EMAIL, LETTER, body_for, refusal

SDK_ERRORS = (openai.APIError, anthropic.APIError)


@pytest.fixture(scope="module")
def gateway(new_gateway, default_config):
    """This module's own: it is impatient, and no other test meets the breakers that it trips."""
    impatient = {name: {"timeout": 2, "stall_timeout": 1} for name in default_config["providers"]}
    with new_gateway({"providers": impatient}) as gateway:
        yield gateway


@pytest.fixture(autouse=True)
def still_serves_afterwards(caller, provider):
    yield
    provider.reset()
    for name in ("openai", "anthropic", "mistral"):
        assert caller.chat("Hello", model=f"{name}/test-model").status_code == 200


@pytest.mark.parametrize(
    ("cut", "code"),
    [
        ("die_after", "upstream_error"),
        ("end_after", "upstream_error"),
        ("stall_after", "upstream_stream_stalled"),
    ],
)
def test_a_stream_cut_short_ends_in_an_error_that_the_sdk_raises(converse, provider, cut, code):
    provider.default = Reply(**{cut: 8})

    with pytest.raises(SDK_ERRORS) as raised:
        converse(stream=True).say(LETTER)

    assert code in str(raised.value.body)
    assert len(provider.requests) == 1


def test_pings_are_relayed_and_keep_a_quiet_stream_alive(api, caller, provider):
    provider.script(Reply("Done", pings=6, gap=0.3))

    lines = caller.post(api.path, body_for(api.path, LETTER, stream=True)).text.splitlines()

    assert sum(line == "event: ping" or line.startswith(":") for line in lines) == 6
    assert "event: error" not in lines
    assert any("Done" in line for line in lines)


def test_a_provider_that_never_answers_is_a_timeout(caller, provider):
    provider.default = Reply(delay=600)

    assert refusal(caller.chat("Hello")) == (504, "gateway_timeout")
    assert provider.last.hung_up.wait(10)


def test_a_providers_refusal_keeps_its_wording_less_the_key(api, caller, provider):
    def complain(request):
        message = f"prompt is too long: {request.pseudonyms('EMAIL')[0]}, key {PROVIDER_KEY}"
        error = {"type": "invalid_request_error", "message": message}
        return Reply(status=400, body={"type": "error", "error": error})

    provider.script(complain)

    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)) as raised:
        api(caller).say(LETTER)

    assert f"prompt is too long: {EMAIL}" in str(raised.value)
    assert PROVIDER_KEY not in str(raised.value)


@pytest.mark.parametrize(
    "failure",
    [Reply(status=500), Reply(die_after=0), Reply(body="<html>Bad gateway</html>")],
    ids=["status 500", "dropped connection", "not JSON"],
)
def test_a_broken_answer_is_502(caller, provider, failure):
    provider.default = failure

    assert caller.chat(LETTER).status_code == 502


def test_leaving_mid_stream_closes_the_upstream(api, caller, provider):
    provider.script(Reply("word " * 500, gap=0.05))

    with caller.stream(api.path, body_for(api.path, LETTER, stream=True)) as response:
        next(line for line in response.iter_lines() if "word" in line)

    assert provider.last.hung_up.wait(10)


def test_leaving_before_the_answer_closes_the_upstream(start_gateway, provider, stream):
    caller = start_gateway().caller()
    provider.script(Reply(delay=600))
    body = body_for("/v1/chat/completions", "Hello", stream=stream)

    with pytest.raises(httpx.ReadTimeout):
        caller.post("/v1/chat/completions", body, timeout=1)

    assert eventually(lambda: provider.requests)[0].hung_up.wait(10)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(caller, provider, elsewhere, status):
    location = f"{elsewhere.url}/v1/chat/completions"
    provider.default = Reply(status=status, headers={"location": location})

    response = caller.chat(LETTER)

    assert response.status_code == 502
    assert "location" not in response.headers
    assert not elsewhere.requests


def test_a_caller_cannot_name_the_upstream(gateway, caller, provider, elsewhere):
    host = elsewhere.url.removeprefix("http://")
    in_headers = {"host": host, "x-forwarded-host": host, "x-base-url": elsewhere.url}
    in_body = dict.fromkeys(["api_base", "base_url", "custom_host"], elsewhere.url)

    assert caller.chat("Hello", headers=in_headers, **in_body).status_code == 200
    for model in (f"{elsewhere.url}/m", f"openai/{elsewhere.url}/m", f"openai/@{host}/m"):
        assert caller.chat("Hello", model=model).status_code in (200, 400, 404)
    with httpx.Client(proxy=gateway.url, headers=bearer(caller.key)) as as_proxy:
        path = "/v1/chat/completions"
        as_proxy.post(elsewhere.url + path, json=body_for(path, "Hello"))

    assert not elsewhere.requests
    assert {request.headers["host"] for request in provider.requests} == {
        provider.url.removeprefix("http://")
    }
