"""A slow reader slows its provider, and one that stops is cut off with everything released."""

import time

import pytest

from tests.support.accounts import PRICED, code, own, rows, set_cap
from tests.support.gateway import bearer
from tests.support.process import eventually
from tests.support.provider import Reply
from tests.support.raw import RawClient, post, small_socket
from tests.support.samples import CHAT, EMAIL, MESSAGES, RESPONSES, body_for
from tests.support.sockets import MODEL, Socket
from tests.support.streams import events_in, streamed_text

TIMEOUT = 3
EVENT_BYTES = 16 * 1024
# Far more than the kernel's buffers between the provider and the gateway take.
EVENTS = 2000
CAP = 10**7
MASKED = f"Write to {EMAIL}."
PATHS = {
    "plain": (CHAT, "openai", "Hi"),
    "restoring": (CHAT, "openai", MASKED),
    "restoring-messages": (MESSAGES, "anthropic", MASKED),
    "chat-to-messages": (CHAT, "anthropic", MASKED),
    "responses-to-chat": (RESPONSES, "mistral", MASKED),
}
CACHE = {"x-nymgate-cache": "prefer"}


@pytest.fixture(scope="module")
def gateway(new_gateway):
    with new_gateway({**PRICED, "server": {"slow_reader_timeout": TIMEOUT}}) as gateway:
        yield gateway
        assert '"level":"error"' not in gateway.logs


@pytest.fixture
def caller(caller):
    own(caller, "PUT", f"/keys/{caller.key_id}/limits", {"concurrency": 1}).raise_for_status()
    set_cap(caller, tokens=CAP)
    return caller


def long_answer(events):
    def answer(request):
        text = f"{request.prompt} ".ljust(EVENT_BYTES, "x") * events
        return Reply(text, cuts=EVENT_BYTES)

    return answer


def begin(caller, path, provider_name, text, headers=None):
    body = body_for(path, text, model=f"{provider_name}/test-model", stream=True, temperature=0)
    client = RawClient(caller.gateway)
    client.send(b"".join(post(path, caller.key, body, headers)))
    return client


def cuts(gateway):
    return gateway.logs.count('"reason":"slow_reader"')


def ask_for_all_but(caller, tokens):
    """A call that fits the cap only if no more than so many tokens are spent or held."""
    return code(caller.chat("Hi", max_tokens=CAP - tokens - 50))


def assert_slowed_then_released(caller, provider):
    [request] = eventually(lambda: provider.requests)
    eventually(lambda: request.sent_at)
    assert code(caller.chat("Hi")) == "concurrency_exceeded"
    assert ask_for_all_but(caller.gateway.caller(caller.tenant_id), 0) == "quota_exceeded"

    assert request.hung_up.wait(60)

    assert len(request.sent_at) < EVENTS / 2
    [row] = eventually(lambda: rows(caller))
    # The estimate is of what the gateway took from the provider, at four bytes a token.
    assert (row["status"], row["estimated"]) == (499, True)
    assert 0 < row["completion_tokens"] * 4 < 2 * 2**20
    assert ask_for_all_but(caller, row["prompt_tokens"] + row["completion_tokens"]) == "ok"


@pytest.mark.parametrize("way", PATHS)
def test_a_reader_that_stops_slows_the_provider_and_is_then_cut_off(caller, provider, way):
    provider.script(long_answer(EVENTS))

    with begin(caller, *PATHS[way]):
        assert_slowed_then_released(caller, provider)


def test_so_it_is_while_the_cache_records_and_the_cut_answer_is_not_kept(caller, provider):
    provider.script(long_answer(EVENTS))

    with begin(caller, *PATHS["restoring"], CACHE):
        assert_slowed_then_released(caller, provider)

    with begin(caller, *PATHS["restoring"], CACHE) as client:
        assert client.response().headers["x-nymgate-cache"] == "miss"


def test_so_it_is_on_a_websocket(caller, provider):
    provider.script(long_answer(EVENTS))
    options = {"sock": small_socket(caller.gateway.port), "max_queue": 1, "close_timeout": 0}

    with Socket(caller, additional_headers=bearer(caller.key), **options) as socket:
        socket.send(type="message", id=1, text=MASKED, model=MODEL)
        assert_slowed_then_released(caller, provider)


def test_an_unread_answer_from_the_cache_holds_no_slot_and_is_cut_off(caller, provider):
    provider.script(long_answer(50))
    with begin(caller, *PATHS["restoring"], CACHE) as client:
        client.response().read()
    before = cuts(caller.gateway)

    with begin(caller, *PATHS["restoring"], CACHE) as client:
        assert client.response().headers["x-nymgate-cache"] == "hit"
        assert code(caller.chat("Hi")) == "ok"
        eventually(lambda: cuts(caller.gateway) == before + 1)

    assert [row["cache_hit"] for row in rows(caller)] == [False, True, False]


def test_a_slow_but_steady_reader_gets_the_whole_answer(caller, provider):
    provider.script(long_answer(100))

    with begin(caller, *PATHS["restoring"]) as client:
        response, received = client.response(), b""
        for _ in range(20 * TIMEOUT):
            received += response.read(EVENT_BYTES)
            time.sleep(0.1)
        received += response.read()

    assert streamed_text(events_in(received)).count(MASKED) == 100
    assert received.endswith(b"[DONE]\n\n")
    assert [(row["status"], row["estimated"]) for row in rows(caller)] == [(200, False)]
