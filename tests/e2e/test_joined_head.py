"""Holding an answer's head back for its body changes nothing else that a client can see."""

import json

from tests.support.accounts import chat_body
from tests.support.raw import RawClient, post
from tests.support.samples import CHAT


def test_a_whole_answer_arrives_in_one_piece(gateway, caller):
    with RawClient(gateway) as client:
        client.send(b"".join(post(CHAT, caller.key, chat_body())))

        head, _, body = client.socket.recv(65536).partition(b"\r\n\r\n")

    assert head.startswith(b"HTTP/1.1 200")
    assert json.loads(body)["choices"]


def test_a_client_that_waits_for_leave_to_send_gets_it(gateway, caller):
    head, body = post(CHAT, caller.key, chat_body(), {"expect": "100-continue"})
    with RawClient(gateway) as client:
        client.send(head)
        assert client.socket.recv(65536) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.send(body)

        assert json.load(client.response())["choices"]


def test_pipelined_requests_with_and_without_a_body_are_all_answered(gateway):
    with RawClient(gateway) as client:
        client.send(
            b"HEAD /healthz HTTP/1.1\r\nhost: gateway\r\n\r\n"
            b"GET /healthz HTTP/1.1\r\nhost: gateway\r\nconnection: close\r\n\r\n"
        )

        first, second, body = client.socket.makefile("rb").read().split(b"\r\n\r\n")

    assert first.startswith(b"HTTP/1.1 200")
    assert second.startswith(b"HTTP/1.1 200")
    assert json.loads(body)["status"] == "ok"
