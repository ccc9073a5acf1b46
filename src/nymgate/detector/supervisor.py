"""Runs the sidecar as a child process, and again whenever it dies."""

import contextlib
import json
import os
import secrets
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import structlog

from nymgate.config.settings import RedactionSettings

# The detector has no use for provider keys, or anything else in the gateway's environment.
_INHERITED = (
    "PATH",
    "HOME",
    "LANG",
    "LC_",
    "TMPDIR",
    "PYTHON",
    "LD_",
    "DYLD_",
    "OPENBLAS_",
    "OMP_",
)
_MAX_PAUSE_SECONDS = 10
_STABLE_SECONDS = 5


def next_pause(last_pause: float, lifetime: float) -> float:
    """How long to wait before replacing a process: longer each time that it dies young."""
    return 0 if lifetime > _STABLE_SECONDS else min(last_pause * 2 + 0.1, _MAX_PAUSE_SECONDS)


class Supervisor:
    """We hold the listening socket, so calls wait in its backlog while the sidecar restarts, and
    the sidecar need not start before someone connects. It exits when its stdin closes, which
    happens however we end.
    """

    def __init__(self, settings: RedactionSettings, *, eager: bool) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.token = secrets.token_urlsafe(24)
        self.deaths = 0
        self.on_death: Callable[[], None] = lambda: None
        self._setup = {
            "fd": self._listener.fileno(),
            "token": self.token,
            "spacy_pipelines": settings.spacy_pipelines,
            "recognizers": settings.recognizers,
        }
        self._eager = eager
        self._child: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def __enter__(self) -> "Supervisor":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        while self._thread.is_alive():
            if self._child:
                self._child.kill()
            self._thread.join(0.05)
        self._listener.close()

    def _keep_running(self) -> None:
        while not (self._eager or self._stopping.is_set()):
            self._eager = bool(select.select([self._listener], [], [], 0.25)[0])
        pause = 0.0
        while not self._stopping.wait(pause):
            began = time.monotonic()
            try:
                outcome: dict[str, object] = {"status": self._run_once()}
            except OSError as error:  # such as a machine that is short of memory or files
                outcome = {"reason": error.strerror}
            if not self._stopping.is_set():
                self.deaths += 1
                self.on_death()
                structlog.get_logger().error("the detector exited", **outcome)
            pause = next_pause(pause, time.monotonic() - began)

    def _run_once(self) -> int:
        child = self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "nymgate_sidecar"],
            bufsize=0,
            stdin=subprocess.PIPE,
            pass_fds=[self._listener.fileno()],
            env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
        )
        assert child.stdin is not None
        with child:
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(json.dumps(self._setup).encode() + b"\n")
            return child.wait()
