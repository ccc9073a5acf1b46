"""`server.workers`: several processes behind one port."""

import contextlib
import re
import signal

import httpx
import psutil
import pytest

from tests.support.gateway import Gateway, bearer, merged
from tests.support.process import eventually

LETTER = {
    "model": "openai/test-model",
    "messages": [{"role": "user", "content": "ilse@example.com"}],
}


@pytest.fixture
def two_workers(redis_server):
    return {"server": {"workers": 2}, "storage": {"redis_url": redis_server.url}}


def running(gateway, module):
    return [each for each in gateway.tree if is_alive(each) and each.cmdline()[-1:] == [module]]


def workers(gateway):
    return running(gateway, "nymgate.cli.worker")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def call_each_worker(gateway, caller):
    """Opens connections, and keeps them, until every worker holds one. Returns how many."""
    with contextlib.ExitStack() as connections:
        for calls in range(1, 100):
            client = connections.enter_context(httpx.Client(trust_env=False, timeout=60))
            url, headers = f"{caller.base_url}/chat/completions", bearer(caller.key)
            assert client.post(url, json=LETTER, headers=headers).is_success
            if all(has_client(worker, gateway.port) for worker in workers(gateway)):
                return calls
    pytest.fail("a worker got no connection")


def has_client(worker, port):
    return any(each.raddr and each.laddr.port == port for each in worker.net_connections())


def sample(gateway, series):
    return float(re.search(rf"^{re.escape(series)} (.*)", gateway.metrics(), re.MULTILINE)[1])


def test_metrics_add_up_across_workers_and_outlive_one(start_gateway, two_workers):
    gateway = start_gateway(two_workers)
    gateway.http.headers["connection"] = "close"
    caller = gateway.caller()
    served = 'nymgate_requests_total{route="/v1/chat/completions",status="200"}'
    calls = call_each_worker(gateway, caller)
    eventually(lambda: {sample(gateway, served) for _ in range(10)} == {calls}, timeout=5)

    workers(gateway)[0].kill()

    eventually(lambda: gateway.logs.count('"event":"ready"') == 3)
    assert len(workers(gateway)) == 2
    calls += call_each_worker(gateway, caller)
    eventually(lambda: sample(gateway, served) == calls, timeout=5)
    assert sample(gateway, 'nymgate_redactions_total{category="EMAIL"}') == calls
    assert sample(gateway, "nymgate_worker_restarts_total") == 1


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux sets another process's limits")
def test_a_worker_that_cannot_be_replaced_at_once_takes_no_other_along(start_gateway, two_workers):
    gateway = start_gateway(two_workers)
    eventually(lambda: gateway.logs.count('"event":"ready"') == 2)
    parent, (doomed, other) = gateway.tree[0], workers(gateway)
    soft, hard = parent.rlimit(psutil.RLIMIT_NOFILE)

    parent.rlimit(psutil.RLIMIT_NOFILE, (3, hard))
    doomed.kill()
    eventually(lambda: "Too many open files" in gateway.logs, timeout=10)
    parent.rlimit(psutil.RLIMIT_NOFILE, (soft, hard))

    eventually(lambda: gateway.logs.count('"event":"ready"') == 3)
    assert is_alive(other)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_workers_share_one_detector_and_all_end_with_their_parent(
    start_gateway, two_workers, ending
):
    changes = two_workers | {"redaction": {"sidecar_url": None}}
    gateway = start_gateway(changes)
    [detector] = running(gateway, "nymgate_sidecar")
    caller = gateway.caller()
    detector.kill()
    eventually(lambda: caller.chat("Write to ilse@example.com").is_success, timeout=120)
    assert sample(gateway, "nymgate_sidecar_restarts_total") == 1
    family = gateway.tree
    assert len(family) == 4

    gateway.process.send_signal(ending)

    eventually(lambda: not any(map(is_alive, family)), timeout=15)
    assert gateway.process.wait() == (0 if ending == signal.SIGTERM else -ending)
    assert "Traceback" not in gateway.logs
    gateway.start()
    assert sample(gateway, "nymgate_sidecar_restarts_total") == 0


def test_the_welcome_and_the_first_keys_come_once(start_gateway, two_workers):
    gateway = start_gateway(two_workers, env={"NYMGATE_ADMIN_KEY": None})

    eventually(lambda: gateway.logs.count('"event":"ready"') == 2)

    assert gateway.logs.count("Nymgate is ready") == gateway.logs.count("nga-") == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"storage": None}, "server.workers: more than 1 needs `storage.redis_url`"),
        ({"server": {"metrics_token": "env:UNSET"}}, "server.metrics_token: the variable UNSET"),
        (
            {"redaction": {"sidecar_url": None, "spacy_pipelines": ["not_installed"]}},
            "redaction: the detector did not start",
        ),
    ],
    ids=["in the parent", "in every worker", "in the detector"],
)
def test_a_boot_error_is_reported_once(default_config, two_workers, tmp_path, changes, message):
    gateway = Gateway(tmp_path, merged(default_config | two_workers, changes))

    result = gateway.cli("serve", "--port", str(gateway.port))

    assert result.returncode == 1
    assert result.stderr.count("nymgate: ") == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not result.stdout


def test_a_second_gateway_cannot_join_the_port(start_gateway, two_workers):
    gateway = start_gateway(two_workers)

    result = gateway.cli("serve", "--port", str(gateway.port))

    assert result.returncode == 1
    assert "cannot listen" in result.stderr
