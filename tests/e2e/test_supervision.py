"""The gateway keeps its own sidecar alive and takes it along, or uses a remote one."""

import signal

import psutil
import pytest

from tests.support.gateway import Gateway, Sidecar, bearer, merged
from tests.support.process import dead_end, eventually
from tests.support.samples import LETTER, OTHER_EMAIL, refusal

OWN_SIDECAR = {"redaction": {"sidecar_url": None}}
TOKEN = "sidecar-token-0123456789"


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_sidecar_is_replaced_and_nothing_leaks_meanwhile(start_gateway, provider):
    gateway = start_gateway(OWN_SIDECAR)
    caller = gateway.caller()
    statuses = []

    def served():
        statuses.append(caller.chat(f"Try {len(statuses)}: write to {OTHER_EMAIL}").status_code)
        return statuses[-1] == 200

    for _ in range(2):
        for sidecar in gateway.tree[1:]:
            sidecar.kill()
        eventually(served, timeout=120)

    assert set(statuses) <= {200, 503}
    assert len(provider.requests) == 2
    assert OTHER_EMAIL not in provider.wire
    eventually(lambda: gateway.answers("/readyz"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_the_sidecar_ends_with_the_gateway(start_gateway, ending):
    gateway = start_gateway(OWN_SIDECAR)
    sidecars = gateway.tree[1:]
    assert sidecars

    gateway.process.send_signal(ending)

    assert eventually(lambda: all(map(gone, sidecars)))


def test_an_idle_gateway_stops_cleanly_when_asked(start_gateway):
    gateway = start_gateway()
    gateway.caller().chat(LETTER).raise_for_status()

    gateway.process.terminate()

    assert gateway.process.wait(10) in (0, -signal.SIGTERM)
    assert "Traceback" not in gateway.logs


def test_both_processes_stay_small_and_call_nobody_else(start_gateway):
    dead_end().requests.clear()
    gateway = start_gateway(OWN_SIDECAR)

    gateway.caller().chat(LETTER).raise_for_status()

    own, *sidecars = (process.memory_info().rss / 1e6 for process in gateway.tree)
    assert own < 120
    assert sum(sidecars) < 400
    assert not dead_end().requests


def test_a_remote_sidecar_may_start_late_and_needs_its_token(default_config, tmp_path, provider):
    remote = Sidecar(tmp_path, env={"SIDECAR_TOKEN": TOKEN})
    remote.http.headers.update(bearer(TOKEN))
    changes = {"redaction": {"sidecar_url": remote.url, "sidecar_token": "env:SIDECAR_TOKEN"}}
    gateway = Gateway(tmp_path, merged(default_config, changes), env={"SIDECAR_TOKEN": TOKEN})
    gateway.ready_path = "/healthz"

    with gateway:
        caller = gateway.caller()
        assert gateway.http.get("/readyz").status_code == 503
        assert refusal(caller.chat(LETTER)) == (503, "redaction_unavailable")
        with remote:
            eventually(lambda: gateway.answers("/readyz"))
            assert caller.chat(LETTER).status_code == 200

            gateway.env["SIDECAR_TOKEN"] = "another-token-0123456789"
            gateway.restart()
            assert refusal(caller.chat(LETTER)) == (503, "redaction_unavailable")

    assert len(provider.requests) == 1
