"""A client that is slow with its request, or one of too many, cannot hold a socket for ever."""

import contextlib
import json
import select
import time

import pytest

from tests.support.accounts import chat_body
from tests.support.process import eventually
from tests.support.provider import Reply
from tests.support.raw import RawClient, post
from tests.support.samples import CHAT, MESSAGES, body_for

TIMEOUT = 1
PLAIN = {"redaction": {"profile": "off"}}
HEALTH = b"GET /healthz HTTP/1.1\r\nhost: gateway\r\n\r\n"


@pytest.fixture(scope="module")
def gateway(new_gateway):
    with new_gateway({**PLAIN, "server": {"slow_sender_timeout": TIMEOUT}}) as gateway:
        yield gateway
        assert '"level":"error"' not in gateway.logs


@pytest.fixture
def connect(gateway):
    with contextlib.ExitStack() as clients:
        yield lambda to=gateway: clients.enter_context(RawClient(to))


def trickle(client, data):
    """A byte at a time, until the gateway has something to say."""
    for byte in data:
        client.send(bytes([byte]))
        if select.select([client.socket], [], [], 0.1)[0]:
            return
    pytest.fail("the gateway waited for all of it")


def test_a_request_that_stops_anywhere_gets_408_and_a_silent_socket_is_closed(
    connect, caller, provider
):
    head, body = post(CHAT, caller.key, chat_body())
    chunked = head.replace(b"content-length: %d" % len(body), b"transfer-encoding: chunked")
    public = head.replace(CHAT.encode(), b"/channels/any")
    beginnings = [b"P", head[:-2], head, head + body[:-1], chunked + b"5\r\n{", public + b"{"]
    silent, clients = connect(), [connect() for _ in beginnings]

    for client, beginning in zip(clients, beginnings, strict=True):
        client.send(beginning)

    assert {client.refusal() for client in clients} == {(408, "request_timeout")}
    assert all(client.is_closed() for client in (silent, *clients))
    assert provider.requests == []
    assert 'nymgate_connections_dropped_total{reason="slow_sender"}' in caller.gateway.metrics()


def test_the_refusal_has_the_envelope_of_its_api_and_the_id_of_its_log_line(connect, caller):
    client = connect()
    client.send(post(MESSAGES, caller.key, body_for(MESSAGES, "Hi"))[0])

    error = json.load(client.response())

    assert (error["type"], error["error"]["code"]) == ("error", "request_timeout")
    eventually(lambda: caller.gateway.logs.count(error["request_id"]) == 2)


@pytest.mark.parametrize("part", ["head", "body"])
def test_a_trickle_does_not_keep_a_request_alive(connect, caller, part):
    head, body = post(CHAT, caller.key, chat_body("x" * 200))
    client = connect()
    client.send(HEALTH)
    client.response().read()

    client.send(head if part == "body" else b"")
    trickle(client, body if part == "body" else head)

    assert client.refusal() == (408, "request_timeout")


def test_a_body_that_goes_on_after_its_refusal_gets_no_second_answer(connect):
    client = connect()
    client.send(post(CHAT, "ng-unknown", chat_body())[0])
    assert client.refusal() == (401, "invalid_api_key")

    client.send(b"{")

    assert client.is_closed()


def test_a_steady_upload_a_slow_answer_and_a_pause_between_requests_outlast_the_timeout(
    connect, caller, provider
):
    provider.script(Reply("Late", delay=3 * TIMEOUT))
    head, body = post(CHAT, caller.key, chat_body("x" * 7000))
    pausing, waiting, uploading = connect(), connect(), connect()
    pausing.send(HEALTH)
    pausing.response().read()
    waiting.send(head + body)

    uploading.send(head)
    for start in range(0, len(body), 200):
        uploading.send(body[start : start + 200])
        time.sleep(TIMEOUT / 10)
    pausing.send(HEALTH)

    assert [client.response().status for client in (pausing, waiting, uploading)] == [200] * 3


def test_headers_without_end_get_431_and_large_ones_pass(connect, caller):
    assert caller.chat("Hi", headers={"cookie": "c" * 60_000}).status_code == 200
    client = connect()

    client.send(b"GET /healthz HTTP/1.1\r\ncookie: " + b"c" * 66_000)

    assert client.refusal() == (431, "headers_too_large")


def test_beyond_the_cap_a_client_gets_503_until_idle_sockets_have_made_room(
    start_gateway, connect, provider
):
    gateway = start_gateway({**PLAIN, "server": {"max_connections": 20}})
    provider.script(Reply("Late", delay=4))
    busy = connect(gateway)
    busy.send(b"".join(post(CHAT, gateway.caller().key, chat_body())))
    idle = [connect(gateway) for _ in range(19)]

    refused = connect(gateway).response()

    assert (refused.status, refused.headers["retry-after"]) == (503, "1")
    assert json.load(refused)["error"]["code"] == "service_unavailable"
    assert idle[0].is_closed()
    admitted = connect(gateway)
    admitted.send(HEALTH)
    assert admitted.response().status == busy.response().status == 200
