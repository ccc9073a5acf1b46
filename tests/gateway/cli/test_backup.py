import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.backends import SECRET, at, each_database
from tests.support.gateway import Gateway, merged

ADDRESS = "ilse@example.com"


@pytest.fixture(scope="module")
def saved(gateway, tmp_path_factory):
    """A backup of the session's gateway."""
    path = tmp_path_factory.mktemp("backup") / "backup.tar.gz"
    gateway.caller()
    assert gateway.cli("backup", path).returncode == 0
    return path


def refused(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


@each_database
@pytest.mark.parametrize("into", ["sqlite", "postgres"])
def test_a_backup_taken_under_load_restores_into_either_store(
    backend, into, request, default_config, provider, tmp_path
):
    [old] = backend.start()
    caller, revoked, busy = old.caller(models=["openai/test-model"]), old.caller(), old.caller()
    old.admin("DELETE", f"/tenants/{revoked.tenant_id}/keys/{revoked.key_id}")
    stored = caller.openai.responses.create(model="openai/test-model", input=f"Mail {ADDRESS}")
    [pseudonym] = provider.requests[0].pseudonyms()
    with ThreadPoolExecutor() as threads:
        backup = threads.submit(old.cli, "backup", tmp_path / "backup.tar.gz")
        while not backup.done():
            assert busy.chat("Hi").is_success
    assert backup.result().returncode == 0, backup.result().stderr
    storage = {}
    if into == "postgres":
        storage["database_url"] = request.getfixturevalue("postgres").new_database()
    new = Gateway(tmp_path / "new", merged(default_config, {"storage": storage}))

    result = new.cli("restore", tmp_path / "backup.tar.gz")

    assert result.returncode == 0, result.stderr
    with new:
        moved = at(new, caller)
        assert new.admin("GET", "/tenants").json() == old.admin("GET", "/tenants").json()
        assert moved.openai.responses.retrieve(stored.id).output_text == f"Mail {ADDRESS}"
        assert moved.chat(f"Again, {ADDRESS}").is_success
        assert provider.requests[-1].pseudonyms() == [pseudonym]
        assert moved.chat("Hi", model="mistral/test-model").status_code == 403
        assert at(new, revoked).chat("Hi").status_code == 401
        assert new.caller().chat("Hi").is_success
    for private in (tmp_path / "backup.tar.gz", new.data_dir / "secret"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_usage_that_only_the_journal_holds_is_restored(shared_backend, default_config, tmp_path):
    [old] = shared_backend.start()
    caller = old.caller()
    assert caller.chat("Stored").is_success
    with shared_backend.postgres.stopped():
        assert caller.chat("Journalled").is_success
        old.process.kill()
    new = Gateway(tmp_path, default_config)

    assert old.cli("backup", tmp_path / "backup.tar.gz").returncode == 0
    assert new.cli("restore", tmp_path / "backup.tar.gz").returncode == 0

    with new:
        assert at(new, caller).get("/v1/usage?window=month").json()["requests"] == 2


def test_nothing_is_overwritten(gateway, saved):
    before = saved.read_bytes()
    later = gateway.caller()

    assert "exists already" in refused(gateway.cli("backup", saved))
    assert "holds a store already" in refused(gateway.cli("restore", saved))

    assert saved.read_bytes() == before
    assert later.chat("Hi").is_success


def test_a_backup_without_the_secret_needs_it(start_gateway, tmp_path):
    path = tmp_path / "backup.tar.gz"
    start_gateway(env={"NYMGATE_SECRET": SECRET}).cli("backup", path, "--no-secret")
    with tarfile.open(path) as archive:
        assert "secret" not in archive.getnames()

    for wrong in (None, "another-secret-0123456789"):
        new = Gateway(tmp_path, env={"NYMGATE_SECRET": wrong})
        assert "NYMGATE_SECRET" in refused(new.cli("restore", path))
    assert Gateway(tmp_path, env={"NYMGATE_SECRET": SECRET}).cli("restore", path).returncode == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: raw[:-4],
        lambda raw: raw[:900] + bytes([raw[900] ^ 1]) + raw[901:],
        lambda raw: b"text",
    ],
    ids=["cut short", "altered", "no archive"],
)
def test_a_damaged_backup_is_refused_and_leaves_room_for_a_good_one(saved, tmp_path, damage):
    (tmp_path / "damaged").write_bytes(damage(saved.read_bytes()))
    new = Gateway(tmp_path)

    assert "is damaged" in refused(new.cli("restore", tmp_path / "damaged"))
    assert new.cli("restore", saved).returncode == 0


def test_a_backup_of_nothing_is_an_error(tmp_path):
    assert "holds no store" in refused(Gateway(tmp_path).cli("backup"))
    assert not list(tmp_path.glob("*.tar.gz"))
