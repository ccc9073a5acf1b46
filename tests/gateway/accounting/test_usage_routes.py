import csv
import io
import json
import time

import pytest

from tests.support.accounts import CALL_USD, code, own, usage
from tests.support.provider import Reply


def breakdown(caller, group_by, **query):
    found = caller.get("/v1/usage/breakdown", params={"group_by": group_by, **query}).json()
    return [(group["key"], group["requests"]) for group in found["data"]]


@pytest.mark.parametrize("window", ["day", "month"])
def test_every_breakdown_adds_up_with_the_costliest_first(caller, provider, window):
    caller.chat("Hi", user="ana", headers={"x-client-request-id": "a"})
    caller.chat("Hi", user="ana", headers={"x-client-request-id": "a"})
    provider.script(Reply(output_tokens=500))
    caller.chat("Hi", model="anthropic/test-model")

    assert breakdown(caller, "provider", window=window) == [("anthropic", 1), ("openai", 2)]
    assert breakdown(caller, "model", window=window)[0] == ("anthropic/test-model", 1)
    assert breakdown(caller, "key", window=window) == [(caller.key_id, 3)]
    assert breakdown(caller, "user", window=window) == [(None, 1), ("ana", 2)]
    assert breakdown(caller, "client_request_id", window=window) == [(None, 1), ("a", 2)]
    assert own(caller, "GET", f"/usage?window={window}").json() == usage(caller, window=window)
    assert usage(caller.gateway.caller(), window=window)["requests"] == 0


def test_a_breakdown_stops_at_the_200_costliest(caller, provider):
    provider.default = lambda request: Reply(output_tokens=int(request.prompt))
    for number in range(1, 203):
        caller.chat(str(number), headers={"x-client-request-id": f"job-{number}"})
    found = caller.get("/v1/usage/breakdown?group_by=client_request_id").json()
    assert found["truncated"]
    assert [group["key"] for group in found["data"]] == [f"job-{n}" for n in range(202, 2, -1)]


@pytest.mark.parametrize(
    ("path", "param"),
    [
        ("/usage?window=week", "window"),
        ("/usage/breakdown?group_by=colour", "group_by"),
        ("/usage/series?since=0", "since"),
        ("/requests?after=x", "after"),
    ],
)
def test_a_bad_parameter_is_named(caller, path, param):
    response = own(caller, "GET", path)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)


def test_a_key_bound_to_a_user_sees_only_that_user(caller):
    bound = caller.gateway.caller(caller.tenant_id, user="ana")
    caller.chat("Hi", user="bo")
    bound.chat("Hi")
    assert (usage(bound)["requests"], usage(caller)["requests"]) == (1, 2)
    assert code(bound.get("/v1/usage/breakdown?group_by=user")) == "insufficient_scope"


@pytest.mark.parametrize(("interval", "points"), [("hour", 24), ("day", 30)])
def test_a_series_has_a_point_for_each_interval(caller, interval, points):
    def instance_total():
        series = caller.gateway.admin("GET", f"/usage/series?interval={interval}").json()
        return sum(point["requests"] for point in series["data"])

    before = instance_total()
    caller.chat("Hi")
    caller.gateway.caller().chat("Hi")
    data = own(caller, "GET", f"/usage/series?interval={interval}").json()["data"]
    assert len(data) == points
    assert data[-1]["start"] <= time.time()
    assert sum(point["cost_usd"] for point in data) == CALL_USD
    assert instance_total() == before + 2


def test_requests_are_paged_newest_first(caller):
    ids = [caller.chat("Hi").headers["x-request-id"] for _ in range(3)]
    first = own(caller, "GET", "/requests?limit=2").json()
    rest = own(caller, "GET", f"/requests?after={first['data'][-1]['cursor']}").json()
    assert (first["has_more"], rest["has_more"]) == (True, False)
    assert [row["id"] for row in first["data"] + rest["data"]] == ids[::-1]


def test_only_root_changes_a_tenants_own_quota(caller):
    admin = caller.gateway.caller(caller.tenant_id, plane="admin").key
    quota = {"month": {"cost": {"cap": 12.5, "soft_threshold_pct": 90}}}
    assert code(own(caller, "PUT", "/quota", quota, key=admin)) == "insufficient_scope"
    for path in ("/user-quota", f"/keys/{caller.key_id}/quota"):
        assert own(caller, "PUT", path, quota, key=admin).json() == quota
        assert own(caller, "GET", path, key=admin).json() == quota
        assert own(caller, "DELETE", path, key=admin).status_code == 204
        assert own(caller, "GET", path, key=admin).json() == {}
    foreign = caller.gateway.caller().key_id
    assert own(caller, "PUT", f"/keys/{foreign}/quota", quota, key=admin).status_code == 404


@pytest.mark.parametrize(
    "quota",
    [
        {"week": {}},
        {"day": {"cost": {"cap": -1}}},
        {"day": {"tokens": {"cap": 1.5}}},
        {"day": {"tokens": {"cap": 1, "soft_threshold_pct": 101}}},
    ],
)
def test_a_malformed_quota_is_refused(caller, quota):
    assert code(own(caller, "PUT", "/quota", quota)) == "invalid_request"


def test_the_command_exports_cells_that_stay_text(caller):
    caller.chat("Hi", user="=SUM(1,2)", headers={"x-client-request-id": "@job"})
    caller.chat("Hi", user='Ana "A",\nB')
    usage(caller)

    def run(*options):
        done = caller.gateway.cli("usage", "--tenant", caller.tenant_id, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    newest, oldest = csv.DictReader(io.StringIO(run("--csv", "--group-by", "request")))
    assert (oldest["user"], oldest["client_request_id"]) == ("'=SUM(1,2)", "'@job")
    assert (newest["user"], newest["cost_usd"]) == ('Ana "A",\nB', "0.000020000")
    [line] = json.loads(run())["data"]
    assert (line["requests"], line["cost_nanodollars"]) == (2, 40_000)
