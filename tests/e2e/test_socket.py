"""Real-time chat on /ws."""

import json
from dataclasses import replace

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.exchange import Reply
from tests.support.gateway import ADMIN_KEY
from tests.support.samples import EMAIL, LETTER
from tests.support.sockets import MODEL, Socket


def said(request):
    return [message["content"] for message in request.json["messages"]]


def test_an_answer_is_streamed_restored_and_metered(caller, provider):
    with Socket(caller) as socket:
        done, streamed = socket.ask(LETTER)

    assert socket.hello["type"] == "hello"
    assert done == {"type": "message_done", "message_id": "m1", "text": LETTER}
    assert streamed == LETTER
    assert EMAIL not in provider.wire
    assert caller.get("/v1/usage?window=day").json()["requests"] == 1


def test_a_session_goes_on_over_a_new_connection_for_its_own_user_alone(caller, provider):
    with Socket(caller, "?user=a") as socket:
        socket.ask("first")
    session = socket.hello["session_id"]

    with Socket(caller, f"?user=b&session={session}") as stranger:
        stranger.ask("mine")
    with Socket(caller, f"?user=a&session={session}") as resumed:
        resumed.ask("second")
        resumed.send(type="history")
        history = resumed.receive()["messages"]

    assert list(map(said, provider.requests[1:])) == [["mine"], ["first", "first", "second"]]
    assert history[-1] == {"role": "assistant", "text": "second"}


@pytest.mark.parametrize(("key", "code"), [("ng-0", "invalid_api_key"), (ADMIN_KEY, "wrong_plane")])
def test_only_a_data_key_opens_it(caller, key, code):
    with pytest.raises(InvalidStatus) as refusal:
        Socket(replace(caller, key=key))

    assert refusal.value.response.status_code == 401
    assert json.loads(refusal.value.response.body)["error"]["code"] == code
    assert refusal.value.response.headers["x-nymgate-request-id"].startswith("req_")


def test_a_browser_sends_its_key_as_a_subprotocol(caller):
    with Socket(caller, subprotocols=["nymgate", caller.key]) as socket:
        assert socket.connection.subprotocol == "nymgate"


@pytest.mark.parametrize("frame", ["{", "[]", '{"type": "other"}', '{"type": "message"}'])
def test_a_bad_frame_gets_an_error_and_the_connection_stays(caller, frame):
    with Socket(caller) as socket:
        socket.connection.send(frame)
        socket.send(type="ping")

        assert socket.receive()["error"]["code"] == "invalid_request"
        assert socket.receive() == {"type": "pong"}


def test_a_message_with_a_wrong_field_is_refused_under_its_id(caller):
    with Socket(caller) as socket:
        refusal, _ = socket.ask("")

    assert (refusal["message_id"], refusal["error"]["code"]) == ("m1", "invalid_request")


def test_a_message_needs_only_its_text(start_gateway):
    with Socket(start_gateway({"tiers": {"answer": [MODEL]}}).caller()) as socket:
        assert socket.ask("Hello", model=None)[0]["text"] == "Hello"


def test_a_pong_gets_no_answer(caller):
    with Socket(caller) as socket:
        socket.send(type="pong")
        socket.send(type="ping")

        assert socket.receive() == {"type": "pong"}


def test_a_long_turn_is_not_cut_inside_a_value(scripted_caller, provider):
    provider.default = Reply("Noted.")
    with Socket(scripted_caller) as socket:
        socket.ask(f"{EMAIL}\n" * 3000)
        socket.ask("Again")

    kept = said(provider.last)[0].splitlines()
    assert set(kept) == {EMAIL} and len(kept) == 64_000 // (len(EMAIL) + 1)


def test_any_worker_goes_on_with_a_session(start_gateway, redis_server, provider):
    shared = {"server": {"workers": 2}, "storage": {"redis_url": redis_server.url}}
    caller = start_gateway(shared | {"memory": {"enabled": True}}).caller()
    provider.default = Reply("Noted.")
    for number in "123456":
        with Socket(caller, "?user=a&session=s") as socket:
            socket.ask(number)

    assert "".join(said(provider.last)) == "Noted.".join("123456")


def test_each_message_counts_against_limits(gateway, provider):
    caller = gateway.caller(
        gateway.create("/tenants", {"name": "slow", "limits": {"requests_per_minute": 1}})["id"]
    )
    with Socket(caller) as socket:
        socket.ask("one")
        refusal, _ = socket.ask("two")

    assert (refusal["message_id"], refusal["error"]["code"]) == ("m1", "rate_limited")
    assert len(provider.requests) == 1


def test_a_cut_answer_is_an_error_and_no_part_of_the_history(caller, provider):
    provider.script(Reply("A long answer that stops.", die_after=3))
    with Socket(caller) as socket:
        refusal, _ = socket.ask("one")
        socket.ask("two")

    assert refusal["error"]["code"] == "upstream_error"
    assert said(provider.last) == ["two"]


def test_revoking_the_key_ends_an_idle_connection(caller):
    with Socket(caller) as socket:
        caller.gateway.admin("DELETE", f"/tenants/{caller.tenant_id}/keys/{caller.key_id}")

        assert socket.receive()["error"]["code"] == "invalid_api_key"
        with pytest.raises(ConnectionClosed) as closed:
            socket.receive()
    assert closed.value.rcvd.code == 1008


def test_hanging_up_closes_the_upstream(caller, provider):
    provider.script(Reply("A long answer that stalls.", stall_after=3))
    with Socket(caller) as socket:
        socket.send(type="message", text="Hi", model=MODEL)
        assert socket.receive()["type"] == "message_chunk"

    assert provider.last.hung_up.wait(10)


def test_a_request_without_the_handshake_is_told_what_is_missing(caller):
    response = caller.get("/ws")

    assert response.status_code == 400
    assert "Upgrade" in response.json()["error"]["message"]
