"""Events reach webhooks: signed, once, and in spite of failures on either side."""

import time

import pytest
from standardwebhooks import Webhook

from tests.support.admin_routes import listed
from tests.support.backends import at, each_database
from tests.support.detector import Detector
from tests.support.exchange import Reply
from tests.support.loopback import LoopbackServer
from tests.support.process import eventually
from tests.support.samples import refusal

QUICK = {"webhooks": {"allow": ["127.0.0.1"], "retry_after": [0.1, 0.1], "timeout": 2}}


@pytest.fixture
def receiver():
    with LoopbackServer() as server:
        yield server


def subscribe(gateway, receiver, events=("debug_capture.*",)):
    tenant = gateway.caller().tenant_id
    return gateway.create(f"/tenants/{tenant}/webhooks", {"url": receiver.url, "events": events})


def capture(gateway, hook, on):
    gateway.admin(
        "PATCH", f"/tenants/{hook['tenant_id']}", {"debug_capture": on}
    ).raise_for_status()


def settled(gateway, hook):
    def outcomes():
        found = listed(gateway, f"/tenants/{hook['tenant_id']}/webhooks/{hook['id']}/deliveries")
        rows = [(each["status"], each["attempts"], each["last_error"]) for each in found]
        return all(status != "pending" for status, *_ in rows) and rows

    return eventually(outcomes)


def test_each_transition_is_delivered_once_and_signed(backend, receiver):
    gateways = backend.start(QUICK)
    hook = subscribe(gateways[0], receiver)
    subscribe(gateways[0], receiver)  # another tenant's, which hears nothing

    for turn, on in enumerate([True, {"enabled": True}, False, False, {"sample_rate": 0.5}]):
        capture(gateways[turn % len(gateways)], hook, on)

    assert settled(gateways[-1], hook) == [("delivered", 1, None)] * 3
    verify = Webhook(hook["secret"]).verify
    received = {
        each.headers["webhook-id"]: verify(each.raw, each.headers) for each in receiver.requests
    }
    events = listed(gateways[-1], f"/tenants/{hook['tenant_id']}/events", order="asc")
    assert len(receiver.requests) == 3
    assert [received[event["id"]]["type"] for event in events] == [
        "debug_capture.enabled",
        "debug_capture.disabled",
        "debug_capture.enabled",
    ]


@each_database
def test_a_failure_is_retried_and_in_the_end_given_up(backend, receiver):
    [gateway] = backend.start(QUICK)
    cases = [
        ([500, 429], ("delivered", 3, None)),
        ([500, 500, 503], ("failed", 3, "status_503")),
        ([410], ("failed", 1, "status_410")),
    ]
    for statuses, outcome in cases:
        receiver.reset()
        receiver.script(*[Reply(status=status) for status in statuses])
        hook = subscribe(gateway, receiver, ["debug_capture.enabled"])
        capture(gateway, hook, True)
        capture(gateway, hook, False)

        assert settled(gateway, hook) == [outcome]
        assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1


@each_database
def test_a_delivery_outlives_a_killed_gateway(backend, receiver):
    [gateway] = backend.start(QUICK)
    hook = subscribe(gateway, receiver)
    receiver.script(Reply(delay=60))
    capture(gateway, hook, True)
    eventually(lambda: receiver.requests)

    gateway.process.kill()
    gateway.restart()

    assert settled(gateway, hook) == [("delivered", 2, None)]


def test_a_slow_receiver_holds_up_no_other(start_gateway, receiver):
    gateway = start_gateway({"webhooks": QUICK["webhooks"] | {"timeout": 120}})
    with LoopbackServer() as slow:
        slow.default = Reply(delay=120)
        stuck, hook = subscribe(gateway, slow), subscribe(gateway, receiver)
        capture(gateway, stuck, True)
        eventually(lambda: slow.requests)
        capture(gateway, hook, True)

        assert settled(gateway, hook) == [("delivered", 1, None)]


def test_a_broken_detector_is_one_event_for_every_tenant(backend, receiver):
    with Detector() as detector:
        gateways = backend.start(QUICK | {"redaction": {"sidecar_url": detector.url}})
        hook = subscribe(gateways[0], receiver, ["redaction.unavailable"])
        caller = gateways[0].caller()
        for outage in (1, 2):
            for broken in (True, False):
                detector.reset()
                if broken:
                    detector.default = Reply(status=500)
                for gateway in gateways * 3:
                    answer = at(gateway, caller).chat(f"Hello {time.time_ns()}")
                    assert answer.status_code == (503 if broken else 200)

            for gateway in gateways:
                events = listed(gateway, f"/tenants/{caller.tenant_id}/events")
            assert [event["type"] for event in events] == ["redaction.unavailable"] * outage

        assert settled(gateways[0], hook) == [("delivered", 1, None)] * 2
        assert len(receiver.requests) == 2


def test_the_secret_is_shown_once_and_stored_encrypted(start_gateway, receiver):
    gateway = start_gateway(QUICK)
    hook = subscribe(gateway, receiver)
    path = f"/tenants/{hook['tenant_id']}/webhooks"
    secret = hook.pop("secret")

    assert listed(gateway, path) == [hook]
    for file in gateway.data_dir.glob("*.db*"):
        assert secret.encode() not in file.read_bytes()
    assert gateway.admin("DELETE", f"{path}/{hook['id']}").status_code == 204
    assert listed(gateway, path) == []


def test_mistakes_are_named(gateway, caller, receiver):
    port = receiver.server_port
    urls = [receiver.url, f"http://LOCALHOST:{port}", f"ftp://127.0.0.1:{port}", "", "http://["]
    mistakes = [("url", {"url": url}) for url in urls]
    mistakes.append(("events", {"url": receiver.url, "events": ["breaker.open"]}))

    for param, body in mistakes:
        response = gateway.admin("POST", f"/tenants/{caller.tenant_id}/webhooks", body)

        assert refusal(response) == (400, "invalid_request")
        assert response.json()["error"]["param"] == param
