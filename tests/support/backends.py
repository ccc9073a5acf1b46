"""Real PostgreSQL and Redis servers, and fixtures that run a test against each back end.

def test_everywhere(backend):                 # embedded, shared, and two replicas
    gateways = backend.start()
    caller = gateways[0].caller()
    assert at(gateways[-1], caller).chat("Hi").is_success

def test_outage(shared_backend):
    first, second = shared_backend.start(replicas=2)
    with shared_backend.postgres.stopped():   # or .frozen(), and likewise .redis
        ...
"""

import contextlib
import dataclasses
import glob
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import msgspec
import psutil
import psycopg
import pytest
import redis

from nymgate.config.settings import Settings
from tests.support.gateway import merged
from tests.support.process import clean_environment, eventually, free_port

SECRET = "secret-for-tests-0123456789abcdef"
PASSWORD = "password-for-tests-7c1e"


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH."""
    folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed: see .ci/install-services")
    return found


def at(gateway, caller):
    """The same key, calling another replica."""
    return dataclasses.replace(caller, gateway=gateway)


class Server:
    """On a loopback port of its own. A subclass gives its `command`, and whether it `answers`."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        # PostgreSQL will not run as root, and no other user can enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="nymgate-"))
        self.options = {"cwd": self.folder, "env": clean_environment(LANG="C.UTF-8")}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"

    def start(self):
        log_path = self.folder / "log"
        with log_path.open("ab") as log:
            command = [str(part) for part in self.command()]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.options)
        eventually(lambda: self.process.poll() is not None or self.answers(), timeout=60)
        assert self.process.poll() is None, log_path.read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    @contextlib.contextmanager
    def stopped(self):
        """Connections are closed and refused. Redis comes back empty."""
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self):
        """Connections stay open, and nothing is answered."""
        root = psutil.Process(self.process.pid)
        root.suspend()
        children = root.children(recursive=True)
        try:
            for child in children:
                child.suspend()
            yield
        finally:
            for process in [*children, root]:
                process.resume()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM waits for clients to leave

    def __init__(self):
        initdb = program("initdb")
        super().__init__()
        (self.folder / "password").write_text(PASSWORD)
        options = ["--username=nymgate", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run([initdb, *options, "data"], check=True, capture_output=True, **self.options)

    def command(self):
        place = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        return [program("postgres"), *place, "-c", "fsync=off"]

    def url(self, database="postgres"):
        return f"postgresql://nymgate:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def __init__(self):
        self.program = program("redis-server")
        super().__init__()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def command(self):
        place = ["--bind", "127.0.0.1", "--port", self.port]
        return [self.program, *place, "--requirepass", PASSWORD, "--save", ""]

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with contextlib.suppress(redis.ConnectionError), self.client() as client:
            return client.ping()
        return False


class Backend:
    """An empty store. `postgres` and `redis` are None for the embedded one."""

    def __init__(self, request, postgres=None, redis=None, replicas=1):
        self.postgres, self.redis, self.replicas = postgres, redis, replicas
        self.storage = {}
        if postgres:
            self.storage = {"database_url": postgres.new_database(), "redis_url": redis.url}
        self._fixture = request.getfixturevalue

    def start(self, changes=None, env=None, replicas=None):
        """A list of gateways, each as `start_gateway` gives it, with a `data_dir` of its own."""
        start_gateway = self._fixture("start_gateway")
        changes = merged({"storage": self.storage}, changes or {})
        env = {"NYMGATE_SECRET": SECRET, **(env or {})}
        return [start_gateway(changes, env) for _ in range(replicas or self.replicas)]

    def settings(self):
        """For `Store(settings)` or `shared_redis(settings.storage)` in the test's own process."""
        self._fixture("monkeypatch").setenv("NYMGATE_SECRET", SECRET)
        data_dir = str(self._fixture("tmp_path") / "data")
        return msgspec.convert({"data_dir": data_dir, "storage": self.storage}, Settings)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture
def shared_backend(request, postgres, redis_server):
    return Backend(request, postgres, redis_server)


@pytest.fixture(params=["embedded", "shared", "replicas"])
def backend(request):
    """Mark a test `@each_database` to leave out the run with two replicas."""
    if request.param == "embedded":
        return Backend(request)
    servers = map(request.getfixturevalue, ("postgres", "redis_server"))
    return Backend(request, *servers, replicas=2 if request.param == "replicas" else 1)


each_database = pytest.mark.parametrize("backend", ["embedded", "shared"], indirect=True)
