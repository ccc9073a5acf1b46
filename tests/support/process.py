"""Real server processes: started clean, waited for, read from and stopped."""

import contextlib
import functools
import os
import signal
import socket
import subprocess
import sysconfig
import time
from pathlib import Path

import httpx
import psutil

from tests.support.exchange import Reply
from tests.support.loopback import LoopbackServer

SCRIPTS = os.environ.get("TEST_INSTALLED_SCRIPTS") or sysconfig.get_path("scripts")
NYMGATE = str(Path(SCRIPTS, "nymgate"))
TOOLS = os.environ.get("TEST_TOOLS")  # where .ci/install-tools put its downloads
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH")


@functools.cache
def dead_end():
    """A proxy that records and refuses, so that a child which phones home reaches only us."""
    proxy = LoopbackServer()
    proxy.default = Reply(status=403)
    return proxy


def clean_environment(**extra):
    """An allow-list, so that no provider key or proxy of the developer's reaches a child."""
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    proxy = {"HTTPS_PROXY": dead_end().url, "NO_PROXY": "127.0.0.1,localhost"}
    settings = inherited | proxy | extra
    return {name: str(value) for name, value in settings.items() if value is not None}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, timeout=30):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {timeout} s")
        time.sleep(0.02)
    return result


class Process:
    """A server on a loopback port. A subclass gives its `command` and `ready_path`."""

    ready_path = "/healthz"

    def __init__(self, directory, env=None, port=None):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.env = clean_environment(**env or {})
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = self.directory / f"{type(self).__name__.lower()}-{self.port}.log"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def command(self):
        raise NotImplementedError

    def start(self, wait_for=None):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [str(part) for part in self.command()],
                cwd=self.directory,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            eventually(lambda: self.answers(wait_for or self.ready_path), timeout=120)
        except BaseException as failure:
            self.stop()
            failure.add_note(self.logs)
            raise
        return self

    def answers(self, path):
        if self.process.poll() is not None:
            raise RuntimeError(f"exited with status {self.process.returncode}")
        try:
            return self.http.get(path).is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()

    @property
    def logs(self):
        return self.log_path.read_text(errors="replace")

    @property
    def tree(self):
        """This process, then its descendants."""
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:4]) for process in self.tree)

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        self.http.close()
