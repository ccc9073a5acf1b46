"""CORS, and WebSocket handshakes."""

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.gateway import Gateway, bearer

APP = "https://app.example.com"


def preflight(gateway, origin):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "x-api-key"}
    return gateway.http.options("/v1/chat/completions", headers={"origin": origin, **asked})


def allowed(response):
    return response.headers.get("access-control-allow-origin")


def test_no_origin_is_allowed_by_default(gateway, caller):
    assert allowed(preflight(gateway, APP)) is None
    assert allowed(caller.chat("Hi", headers={"origin": APP})) is None


def test_a_listed_origin_may_read_answers_and_refusals(start_gateway):
    gateway = start_gateway({"server": {"cors_origins": ["HTTPS://App.example.com:443/"]}})
    caller = gateway.caller()

    asked = preflight(gateway, APP)
    answer = caller.chat("Hi", headers={"origin": APP}, stream=True)
    refused = gateway.http.get("/v1/models", headers={"origin": APP})

    assert [each.status_code for each in (asked, answer, refused)] == [200, 200, 401]
    assert {allowed(each) for each in (asked, answer, refused)} == {APP}
    assert asked.headers["access-control-allow-headers"] == "x-api-key"
    assert answer.headers["access-control-expose-headers"] == "*"
    assert "access-control-allow-credentials" not in answer.headers
    assert allowed(preflight(gateway, "https://other.example.com")) is None


@pytest.mark.parametrize("origin", ["app.example.com", f"{APP}/chat", "https://*.example.com"])
def test_an_origin_that_no_browser_sends_refuses_boot(tmp_path, origin):
    result = Gateway(tmp_path, {"server": {"cors_origins": [origin]}}).cli("check")

    assert result.returncode == 1
    assert "`cors_origins` must be" in result.stderr


@pytest.mark.parametrize(("with_key", "status"), [(False, 401), (True, 404)])
def test_a_handshake_on_another_route_is_plain_http(gateway, caller, with_key, status):
    headers = bearer(caller.key) if with_key else {}

    with pytest.raises(InvalidStatus) as refused:
        connect(
            f"ws://127.0.0.1:{gateway.port}/v1/responses", additional_headers=headers, proxy=None
        )

    assert refused.value.response.status_code == status
