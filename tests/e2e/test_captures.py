"""Debug captures are opt-in, pseudonymised, bounded and expiring."""

import asyncio
import contextlib
import json

import pytest

from nymgate.captures import store as kept
from nymgate.storage.pages import Cursor
from nymgate.storage.store import Store
from nymgate_middleware.capture import MAX_BODY_BYTES, Sample
from tests.support.admin_routes import listed
from tests.support.backends import each_database
from tests.support.process import eventually
from tests.support.provider import Reply
from tests.support.samples import EMAIL, LETTER, NAME, refusal


def set_capture(caller, setting):
    return caller.gateway.admin("PATCH", f"/tenants/{caller.tenant_id}", {"debug_capture": setting})


def captures(caller):
    return listed(caller.gateway, f"/tenants/{caller.tenant_id}/captures", order="asc")


@pytest.mark.parametrize("setting", [None, False, {"enabled": False}, {"sample_rate": 0}])
def test_nothing_is_kept_unless_asked(caller, setting):
    assert set_capture(caller, setting).is_success
    assert caller.chat(LETTER).is_success

    assert captures(caller) == []


@each_database
def test_a_capture_is_what_the_provider_saw_and_said(backend, provider):
    [gateway] = backend.start()
    caller = gateway.caller()
    set_capture(caller, True)
    provider.default = Reply(cuts=500)
    answers = [caller.chat(LETTER, user=EMAIL), caller.chat(LETTER, stream=True)]

    whole, streamed = found = captures(caller)

    [pseudonym] = provider.last.pseudonyms("EMAIL")
    assert [each["request_id"] for each in found] == [a.headers["x-request-id"] for a in answers]
    assert whole["request"]["messages"] == provider.last.json["messages"]
    assert pseudonym in whole["response"]["choices"][0]["message"]["content"]
    assert pseudonym in streamed["response"]
    assert (whole["status"], whole["expires_at"] - whole["created_at"]) == (200, 86_400)
    assert EMAIL not in json.dumps(found) and NAME not in json.dumps(found)
    assert captures(gateway.caller()) == []
    assert gateway.admin("DELETE", f"/tenants/{caller.tenant_id}/captures").status_code == 204
    assert captures(caller) == []


@pytest.mark.parametrize(
    "changes", [{"providers": {"openai": {"trusted": True}}}, {"redaction": {"profile": "off"}}]
)
def test_a_call_that_skips_redaction_is_kept_without_its_bodies(start_gateway, changes):
    caller = start_gateway(changes).caller()
    set_capture(caller, True)
    caller.chat(LETTER)

    [capture] = captures(caller)

    assert (capture["redacted"], capture["request"], capture["response"]) == (False, None, None)


def test_a_failed_call_is_kept(start_gateway, provider):
    caller = start_gateway().caller()
    set_capture(caller, True)
    provider.default = Reply(status=500)
    caller.chat("Hello")

    [capture] = captures(caller)

    assert (capture["status"], capture["error"]) == (502, "upstream_exhausted")


def test_a_large_body_is_cut(caller, provider):
    set_capture(caller, True)
    provider.script(Reply("é" * MAX_BODY_BYTES))
    caller.chat("Hello")

    [capture] = captures(caller)

    assert capture["truncated"] and len(capture["response"]) < MAX_BODY_BYTES


def test_captures_expire_within_72_hours(caller):
    assert refusal(set_capture(caller, {"ttl_seconds": 72 * 3600 + 1})) == (400, "invalid_request")
    set_capture(caller, {"enabled": True, "ttl_seconds": 3})
    caller.chat("Hello")

    assert len(captures(caller)) == 1
    eventually(lambda: captures(caller) == [], timeout=5)


@each_database
def test_each_tenant_keeps_its_newest(backend, monkeypatch):
    monkeypatch.setattr(kept, "MAX_PER_TENANT", 3)
    blank = dict.fromkeys(["served_by", "status", "error", "request", "response"])
    rest = {"key_id": "", "route": "", "duration_ms": 0, "redacted": True, "truncated": False}

    async def left(store):
        quiet, busy = [(await store.tenants.get_or_create(name)).id for name in "ab"]
        log = kept.Captures(store.database)
        for number, tenant in enumerate([quiet, "deleted", *[busy] * 5]):
            log.keep(tenant, Sample(request_id=f"{number}", **blank, **rest), 60)
        pages = [await log.list(tenant, Cursor()) for tenant in (quiet, busy)]
        return [[capture.request_id for capture in page.data] for page in pages]

    with contextlib.closing(Store(backend.settings())) as store:
        assert asyncio.run(left(store)) == [["0"], ["4", "5", "6"]]
