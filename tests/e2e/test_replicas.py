"""Several gateways on one PostgreSQL and one Redis."""

import contextlib
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.backends import PASSWORD, SECRET, at
from tests.support.gateway import Gateway, merged
from tests.support.process import eventually, free_port
from tests.support.provider import Reply
from tests.support.samples import refusal

HELLO = {"model": "openai/test-model", "messages": [{"role": "user", "content": "Hi"}]}

outages = pytest.mark.parametrize("outage", ["stopped", "frozen"])


def readiness(gateway):
    return gateway.http.get("/readyz").status_code


def test_a_revoked_key_is_refused_everywhere_within_two_seconds(backend):
    gateways = backend.start()
    caller = gateways[0].caller()
    callers = [at(gateway, caller) for gateway in gateways]
    assert all(each.chat("Hi").is_success for each in callers)

    gateways[0].admin("DELETE", f"/tenants/{caller.tenant_id}/keys/{caller.key_id}")

    assert caller.chat("Hi").status_code == 401
    eventually(lambda: all(each.chat("Hi").status_code == 401 for each in callers), timeout=2)


def test_a_conversation_may_move_between_replicas(shared_backend, provider):
    gateways = shared_backend.start(replicas=2)
    caller = gateways[0].caller()
    addresses = [f"person{turn}@example.com" for turn in range(4)]
    previous = None

    def recite(request):
        return Reply(" ".join(name for seen in provider.requests for name in seen.pseudonyms()))

    for turn, address in enumerate(addresses):
        provider.script(recite)
        answer = at(gateways[turn % 2], caller).openai.responses.create(
            model="openai/test-model", input=f"Write to {address}", previous_response_id=previous
        )
        assert answer.output_text.split() == addresses[: turn + 1]
        previous = answer.id
    assert "example.com" not in provider.wire


@outages
def test_known_keys_work_while_postgres_is_away(shared_backend, outage):
    gateways = shared_backend.start(replicas=2)
    known, revoked, unseen = (gateways[0].caller() for _ in range(3))
    for gateway in gateways:
        assert at(gateway, known).chat("Hi").is_success
        assert at(gateway, revoked).chat("Hi").is_success
    gateways[0].admin("DELETE", f"/tenants/{revoked.tenant_id}/keys/{revoked.key_id}")
    time.sleep(2)
    earlier = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Unheard of."}]

    with getattr(shared_backend.postgres, outage)():
        for gateway in gateways:
            began = time.monotonic()
            assert refusal(at(gateway, unseen).chat("Hi")) == (503, "service_unavailable")
            assert time.monotonic() - began < 8
            assert not at(gateway, revoked).chat("Hi").is_success
            for turn in range(20):
                text = f"Write to person{turn}@example.com"
                messages = [*earlier, {"role": "user", "content": text}]
                assert text in at(gateway, known).chat("", messages=messages).text
            assert time.monotonic() - began < 15
        eventually(lambda: all(readiness(gateway) == 503 for gateway in gateways))
        assert all(gateway.answers("/healthz") for gateway in gateways)
        assert 'nymgate_dependency_up{dependency="store"} 0' in gateways[0].metrics()

    eventually(lambda: all(readiness(gateway) == 200 for gateway in gateways))
    eventually(lambda: known.get("/v1/usage?window=month").json()["requests"] == 2 * (1 + 20))
    for gateway in gateways:
        assert at(gateway, unseen).chat("Hi").is_success
        assert at(gateway, revoked).chat("Hi").status_code == 401
        assert PASSWORD not in gateway.logs


@pytest.mark.parametrize("server", ["postgres", "redis"])
def test_a_server_that_hangs_holds_up_neither_calls_nor_shutdown(shared_backend, server):
    [gateway] = shared_backend.start()
    caller = gateway.caller()
    assert caller.chat("Hi").is_success

    with getattr(shared_backend, server).frozen():
        assert caller.post("/v1/chat/completions", HELLO, timeout=10).is_success
        gateway.process.terminate()
        assert gateway.process.wait(20) == 0


def test_replicas_that_start_together_mint_the_first_keys_once(
    shared_backend, default_config, tmp_path
):
    config = merged(default_config, {"storage": shared_backend.storage})
    env = {"NYMGATE_SECRET": SECRET, "NYMGATE_ADMIN_KEY": None}
    gateways = [Gateway(tmp_path / str(number), config, env) for number in range(3)]

    with contextlib.ExitStack() as running, ThreadPoolExecutor() as threads:
        list(threads.map(running.enter_context, gateways))

        [root] = re.findall(r"nga-\w+", "".join(gateway.logs for gateway in gateways))
        assert all(gateway.admin("GET", "/tenants", key=root).is_success for gateway in gateways)


@pytest.mark.parametrize("secret", [None, "another-secret-0123456789"])
def test_a_replica_without_the_same_secret_is_refused(shared_backend, tmp_path, secret):
    shared_backend.start()
    other = Gateway(tmp_path, {"storage": shared_backend.storage}, {"NYMGATE_SECRET": secret})

    result = other.cli("serve")

    assert result.returncode == 1
    assert "NYMGATE_SECRET" in result.stderr
    assert "Every replica needs the same secret" in result.stderr


def test_urls_may_be_references(shared_backend, tmp_path):
    (tmp_path / "redis").write_text(shared_backend.storage["redis_url"] + "\r\n")
    storage = {"database_url": "env:DATABASE_URL", "redis_url": f"file:{tmp_path / 'redis'}"}
    env = {"DATABASE_URL": shared_backend.storage["database_url"]}

    [gateway] = shared_backend.start({"storage": storage}, env)

    assert gateway.caller().chat("Hi").is_success
    assert not (gateway.data_dir / "nymgate.db").exists()


@pytest.mark.parametrize("setting", ["database_url", "redis_url"])
@pytest.mark.parametrize("fault", ["password", "port"])
def test_a_failed_connection_names_the_setting_and_not_the_password(
    shared_backend, tmp_path, setting, fault
):
    url = shared_backend.storage[setting]
    wrong = {"password": r"-wrong\g<0>", "port": f"@127.0.0.1:{free_port()}"}[fault]
    storage = {setting: re.sub(r"@127.0.0.1:(\d+)", wrong, url)}

    result = Gateway(tmp_path, {"storage": storage}).cli("check")

    assert result.returncode == 1
    assert result.stderr.startswith(f"nymgate: storage.{setting}: cannot use")
    assert PASSWORD not in result.stdout + result.stderr
