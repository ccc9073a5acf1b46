"""Every way that a provider fails, plain and streamed, on each API, through the official SDKs."""

import asyncio
import collections
import json
import socket
import struct
import threading

import aiohttp
import anthropic
import openai
import pytest

from benchmarks.harness.measuring import Script
from tests.support.conversation import APIS, Messages
from tests.support.exchange import Reply, frame
from tests.support.gateway import Gateway, bearer, provider_config
from tests.support.routing import failures, manage, new_model, route, served_by
from tests.support.samples import CHAT, EMAIL, LETTER, body_for, refusal

ERROR = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
PAGE = {"body": "<html>Bad gateway</html>", "headers": {"content-type": "text/html"}}
FAULTS = {
    "refused connection": None,
    "reset": None,
    "slow headers": Reply(delay=30),
    "401": Reply(status=401),
    "429": Reply(status=429, headers={"retry-after": "30"}),
    "500": Reply(status=500),
    "529": Reply(status=529),
    "error page": Reply(status=502, **PAGE),
    "200 with a page": Reply(**PAGE),
    "200 with an error": Reply(body=ERROR),
    "200 with other JSON": Reply(body={"status": "ok", "choices": []}),
    "cut": Reply(die_after=0),
    "stalled": Reply(stall_after=0),
}
STREAM_FAULTS = {
    "error first": Reply(events=[frame(ERROR, "error")]),
    "no events": Reply(events=[]),
    "only an end marker": Reply(events=["data: [DONE]\n\n"]),
    "cut after the opening": Reply(die_after=1),
    "ended after the opening": Reply(end_after=1),
    "stalled after the opening": Reply(stall_after=1),
}
CASES = [(fault, stream) for fault in FAULTS for stream in (False, True)]
CASES += [(fault, True) for fault in STREAM_FAULTS]

each_api = pytest.mark.parametrize("api", APIS, ids=lambda api: api.__name__)


def kind_of(api):
    return "anthropic" if api is Messages else "openai"


@pytest.fixture(scope="module")
def resetting():
    """The address of a server that resets each connection once it has been written to."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            with connection:
                connection.recv(65536)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        listener.shutdown(socket.SHUT_RDWR)


def faulty(caller, first, resetting, kind, fault):
    """The name of a provider that fails so."""
    first.default = (FAULTS | STREAM_FAULTS)[fault]
    if fault in ("reset", "401"):
        # The tenant's own, so that no other test meets a key that was set aside.
        own = provider_config(first, kind, name="own")
        own |= {"base_url": resetting} if fault == "reset" else {}
        assert manage(caller, "POST", "/providers", own).status_code == 201
        return "own"
    slow = fault.startswith(("slow", "stalled"))
    return f"{'absent' if fault.startswith('refused') else 'impatient' if slow else 'first'}-{kind}"


@each_api
@pytest.mark.parametrize(("fault", "stream"), CASES)
def test_the_next_candidate_answers(caller, first, second, resetting, api, fault, stream):
    kind, model = kind_of(api), new_model()
    name = faulty(caller, first, resetting, kind, fault)
    route(caller, f"{name}/{model}", f"second-{kind}/{model}")

    assert api(caller, "routed", stream=stream).say(LETTER).text == LETTER

    assert len(first.requests) <= 1
    assert len(second.requests) == 1
    assert EMAIL not in first.wire + second.wire


@each_api
def test_an_error_after_the_opening_and_pings_leaves_one_clean_stream(caller, first, second, api):
    kind, model = kind_of(api), new_model()
    route(caller, f"first-{kind}/{model}", f"second-{kind}/{model}")
    first.default = Reply(pings=3, gap=0.4, die_after=4)

    text = caller.post(api.path, body_for(api.path, "Hi", model="routed", stream=True)).text

    opening = {"Chat": '"role"', "Messages": "event: message_start"}
    assert text.count(opening.get(api.__name__, "event: response.created")) == 1
    assert "event: error" not in text
    assert len(second.requests) == 1


@each_api
@pytest.mark.parametrize("cut", ["die_after", "stall_after"])
def test_nothing_switches_once_content_has_gone_out(caller, first, second, api, cut):
    kind, model = kind_of(api), new_model()
    route(caller, f"impatient-{kind}/{model}", f"second-{kind}/{model}")
    first.default = Reply(**{cut: 8})

    with pytest.raises((openai.APIError, anthropic.APIError)):
        api(caller, "routed", stream=True).say(LETTER)

    assert len(first.requests) <= 1
    assert not second.requests


@pytest.mark.parametrize("status", [400, 403, 404, 413, 422])
def test_any_other_4xx_goes_to_the_caller(caller, first, second, status):
    route(caller, "first-openai/test-model", "second-openai/test-model")
    first.default = Reply(status=status)

    assert caller.chat("Hi", model="routed").status_code == status
    assert (len(first.requests), len(second.requests)) == (1, 0)


def test_a_fallback_crosses_vendors_and_says_so(caller, first, second):
    route(caller, f"first-openai/{new_model()}", "second-anthropic/test-model")
    first.default = Reply(status=503)

    response = caller.chat(LETTER, model="routed")

    assert served_by(response) == "second-anthropic/test-model"
    assert response.headers["x-nymgate-fallback-depth"] == "1"
    assert response.json()["choices"][0]["message"]["content"] == LETTER


def test_a_lone_candidate_is_retried(caller, first):
    first.script(Reply(status=500), Reply(status=429))

    assert caller.chat("Hi", model=f"first-openai/{new_model()}").status_code == 200
    assert len(first.requests) == 3


def test_attempts_are_bounded_and_listed(caller, first):
    route(caller, f"first-openai/{new_model()}", f"absent-openai/{new_model()}")
    first.default = Reply(status=500)

    response = caller.chat("Hi", model="routed")

    assert refusal(response) == (502, "upstream_exhausted")
    once = [("first-openai", "server_error", 500), ("absent-openai", "connection", None)]
    assert failures(response) == once * 2
    assert "x-nymgate-served-by" not in response.headers


def test_one_deadline_covers_all_attempts_but_no_flowing_answer(start_gateway, provider):
    caller = start_gateway({"routing": {"deadline": 1}}).caller()
    provider.script(Reply(delay=60), Reply("word " * 10, gap=0.15))

    assert refusal(caller.chat("Hi")) == (504, "gateway_timeout")
    assert provider.last.hung_up.wait(10)
    assert caller.chat("Hi", stream=True).text.endswith("data: [DONE]\n\n")


def test_a_trusted_candidate_with_an_untrusted_fallback_is_redacted(caller, first, second):
    route(caller, f"inside/{new_model()}", "second-openai/test-model")
    first.default = Reply(status=500)

    assert served_by(caller.chat(LETTER, model="routed")) == "second-openai/test-model"
    assert EMAIL not in second.wire


def test_killing_the_primary_fails_no_request_that_had_no_content(tmp_path):
    with Script(tmp_path, "upstream") as primary, Script(tmp_path, "upstream") as standby:
        servers = {"primary": primary, "standby": standby}
        config = {
            "providers": {
                n: {"kind": "vllm", "base_url": f"{s.url}/v1"} for n, s in servers.items()
            },
            "tiers": {"answer": ["primary/test-model", "standby/test-model"]},
            "redaction": {"profile": "off"},
        }
        with Gateway(tmp_path, config) as gateway:
            outcomes = asyncio.run(run_through(gateway.caller(), 2000, primary.tree[0].kill))

    assert outcomes.total() == 2000
    assert outcomes.keys() <= {"primary/test-model", "standby/test-model", "cut after content"}
    assert min(outcomes["primary/test-model"], outcomes["standby/test-model"]) > 900


async def run_through(caller, count, halfway):
    outcomes, numbers = collections.Counter(), iter(range(count))

    async def connection(session):
        for number in numbers:
            if number == count // 2:
                halfway()
            body = body_for(
                CHAT, "Hi", model="answer", **{"stream": True} if number % 10 == 0 else {}
            )
            async with session.post(CHAT, data=json.dumps(body)) as response:
                text = await response.text()
            if response.status == 200 and '"stop"' in text:
                outcomes[response.headers["x-nymgate-served-by"]] += 1
            else:
                outcomes["cut after content" if '"content"' in text else text] += 1

    async with aiohttp.ClientSession(caller.gateway.url, headers=bearer(caller.key)) as session:
        await asyncio.gather(*(connection(session) for _ in range(32)))
    return outcomes


def test_empty_events_are_not_held_back_for_ever(caller, first):
    empty = frame({"choices": [{"index": 0, "delta": {"content": ""}}]})
    first.default = Reply(events=[empty] * 50, stall_after=49)
    body = body_for(CHAT, "Hi", model="first-openai/test-model", stream=True)

    with caller.stream(CHAT, body) as response:
        assert next(response.iter_lines()).startswith("data:")
