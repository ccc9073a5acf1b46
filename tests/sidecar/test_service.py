"""The real process, started as the gateway starts it."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time

import httpx
import psutil
import pytest
from starlette.testclient import TestClient

from nymgate_sidecar.scheduler import Scheduler
from nymgate_sidecar.service import create_app
from tests.support.process import clean_environment, eventually

# Fails the process at its first attempt to reach, or look up, anything.
NO_NETWORK = """
import os, runpy, sys

def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("network used:", event, arguments, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(forbid)
runpy.run_module("nymgate_sidecar", run_name="__main__")
"""
LONG_TEXT = "".join(f"Ilse Varga wrote note {n} for Tomasz Okafor. " for n in range(400_000))


class Child:
    def __init__(self, start=("-m", "nymgate_sidecar"), **extras):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.process = subprocess.Popen(
                [sys.executable, *start],
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=clean_environment(),
                text=True,
            )
            settings = {"fd": listener.fileno(), "token": "t0ken", **extras}
            print(json.dumps(settings), file=self.process.stdin, flush=True)
            self.http = httpx.Client(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}",
                headers={"authorization": "Bearer t0ken"},
                timeout=120,
                trust_env=False,
            )

    def detect(self, texts, categories=("EMAIL", "PERSON"), **options):
        body = {"texts": texts, "categories": categories, "tenant": "a"}
        return self.http.post("/v1/detect", json=body, **options)

    def is_idle(self):
        return psutil.Process(self.process.pid).cpu_percent(0.3) == 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.__exit__(*exception)
        self.http.close()


@pytest.fixture(scope="module")
def child():
    with Child() as child:
        yield child


def test_one_list_of_spans_for_each_text(child):
    answer = child.detect(["😀 Ask Ilse Varga at ilse@example.com", "", "hello"]).json()
    assert answer == {
        "version": child.http.get("/healthz").json()["version"],
        "spans": [[[6, 16, "PERSON", True], [20, 36, "EMAIL", True]], [], []],
    }
    assert child.detect([]).json()["spans"] == []
    assert child.detect([""]).json()["spans"] == [[]]


def test_100000_tiny_texts(child):
    texts = [str(number) for number in range(100_000)] + ["a@b.example"]
    assert child.detect(texts).json()["spans"] == [[]] * 100_000 + [[[0, 11, "EMAIL", True]]]


@pytest.mark.parametrize("authorization", ["", "Bearer other", "t0ken"])
def test_both_routes_need_the_token(child, authorization):
    headers = {"authorization": authorization}
    for response in (
        child.http.get("/healthz", headers=headers),
        child.detect([], headers=headers),
    ):
        assert response.status_code == 401
        assert "Bearer" in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "truncated"),
        (b'{"texts": "a", "categories": []}', "$.texts"),
        (b'{"texts": []}', "categories"),
        (b'{"texts": ["\xff"], "categories": []}', "UTF-8"),
        (b'{"texts": ["\\ud800 and more"], "categories": []}', "surrogate"),
    ],
)
def test_a_bad_body_is_400_with_its_cause(child, body, cause):
    response = child.http.post("/v1/detect", content=body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


def test_work_stops_when_its_caller_hangs_up(child):
    child.http.get("/healthz")
    with pytest.raises(httpx.ReadTimeout):
        child.detect([LONG_TEXT], timeout=httpx.Timeout(60, read=0.5))
    eventually(child.is_idle, timeout=5)


def test_ctrl_c_is_left_to_the_gateway(child):
    child.http.get("/healthz")
    child.process.send_signal(signal.SIGINT)
    time.sleep(0.3)
    assert child.http.get("/healthz").status_code == 200


def test_it_exits_when_stdin_closes_while_loading():
    with Child() as child:
        child.process.stdin.close()
        assert child.process.wait(10) == 0


def test_it_exits_when_stdin_closes_at_work():
    with Child() as child:
        child.http.get("/healthz")
        threading.Timer(0.5, child.process.stdin.close).start()
        with pytest.raises(httpx.TransportError):
            child.detect([LONG_TEXT])
        assert child.process.wait(10) == 0
        assert child.process.stderr.read() == ""


def test_it_needs_no_network():
    with Child(["-c", NO_NETWORK], recognizers=["EmailRecognizer"]) as child:
        [spans] = child.detect(["Ask Ilse Varga at ilse@example.com"]).json()["spans"]
        assert [span[2] for span in spans] == ["PERSON", "EMAIL"]
        sockets = psutil.Process(child.process.pid).net_connections()
        assert {connection.laddr.port for connection in sockets} == {child.http.base_url.port}


@pytest.mark.parametrize(
    "extras",
    [{"spacy_pipelines": ["xx_absent_sm"]}, {"recognizers": ["SpacyRecognizer"]}],
    ids=["pipeline", "recogniser"],
)
def test_a_bad_extra_is_one_last_line_and_no_download(extras):
    [[name]] = extras.values()
    with Child(["-c", NO_NETWORK], **extras) as child:
        assert child.process.wait(60) == 1
        assert name in child.process.stderr.read().splitlines()[-1]


class Failing:
    version = "1"

    def scan(self, window, categories):
        raise ValueError(window)


def test_a_failure_is_500_and_its_text_reaches_no_log(caplog):
    body = {"texts": ["marked@example.com"], "categories": []}
    response = TestClient(create_app(Failing(), None, Scheduler(1))).post("/v1/detect", json=body)
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert "marked" not in caplog.text + response.text


def test_a_full_queue_is_503_with_retry_after():
    started, release = threading.Event(), threading.Event()

    class Slow(Failing):
        def scan(self, window, categories):
            started.set()
            release.wait(30)
            return []

    body = {"texts": ["word " * 10_000], "categories": []}
    app = create_app(Slow(), None, Scheduler(1, capacity=60_000))
    with TestClient(app) as client:
        first = threading.Thread(target=client.post, args=["/v1/detect"], kwargs={"json": body})
        first.start()
        started.wait(30)
        refused = client.post("/v1/detect", json=body)
        release.set()
        first.join()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    assert "queue is full" in refused.json()["error"]["message"]
