"""What a signal does to the requests under way."""

import contextlib
import signal
import sqlite3
import time

import anthropic
import openai
import pytest

from tests.support.process import eventually
from tests.support.provider import Reply
from tests.support.samples import refusal

ASK = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 100, "stream": True}


@pytest.fixture(params=[1, 2], ids=["one worker", "two workers"])
def start(request, start_gateway):
    changes = {}
    if request.param > 1:
        changes["storage"] = {"redis_url": request.getfixturevalue("redis_server").url}
    return lambda **server: start_gateway(
        changes | {"server": {"workers": request.param, **server}}
    )


def open_stream(caller):
    return caller.openai.chat.completions.create(model="openai/test-model", **ASK)


def text_of(stream):
    return "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)


def stored_usage(gateway):
    """Whether each row is an estimate. Read directly, as a start would replay the journal."""
    with contextlib.closing(sqlite3.connect(gateway.data_dir / "nymgate.db")) as store:
        return [bool(estimated) for (estimated,) in store.execute("SELECT estimated FROM usage")]


def test_an_open_stream_finishes_while_readyz_fails(start, provider):
    gateway = start()
    caller = gateway.caller()
    provider.script(Reply("word " * 20, gap=0.2))
    stream = open_stream(caller)

    gateway.process.terminate()

    eventually(lambda: '"draining"' in gateway.logs)
    time.sleep(1)  # for a worker with nothing open to leave
    assert gateway.http.get("/readyz").status_code == 503
    assert gateway.http.get("/healthz").status_code == 200
    assert refusal(caller.chat("Too late")) == (503, "service_unavailable")
    assert text_of(stream) == "word " * 20
    assert gateway.process.wait(15) == 0
    assert len(provider.requests) == 1
    assert stored_usage(gateway) == [False]


def test_streams_that_outlast_the_deadline_end_with_an_error(start, provider):
    gateway = start(drain_seconds=0.5)
    caller = gateway.caller()
    provider.script(*[Reply("word " * 20, stall_after=5)] * 2)
    chat = open_stream(caller)
    messages = caller.anthropic.messages.create(model="anthropic/test-model", **ASK)

    gateway.process.terminate()

    with pytest.raises(openai.APIError, match="shut down before"):
        text_of(chat)
    with pytest.raises(anthropic.APIStatusError, match="shut down before"):
        list(messages)
    assert gateway.process.wait(15) == 0
    assert all(request.hung_up.wait(5) for request in provider.requests)
    assert stored_usage(gateway) == [True, True]


def test_a_second_interrupt_does_not_wait(start, provider):
    gateway = start()
    provider.script(Reply("word " * 20, stall_after=5))
    stream = open_stream(gateway.caller())

    gateway.process.send_signal(signal.SIGINT)
    eventually(lambda: '"draining"' in gateway.logs)
    gateway.process.send_signal(signal.SIGINT)

    assert gateway.process.wait(15) == 0
    with pytest.raises(openai.APIError, match="shut down before"):
        text_of(stream)
