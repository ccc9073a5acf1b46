"""What a large request may cost, counted rather than timed."""

import asyncio
import threading

from nymgate_middleware.redaction import schemas
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.span_cache import SpanCache
from nymgate_middleware.wire.routes import APIS
from tests.support.engine import Literals, identity, redactor


def send(engine, body):
    asyncio.run(engine.begin(identity()).mask(body, APIS["chat"], len(str(body))))
    return body


def test_a_text_with_60_000_findings_is_scanned_once():
    detector = Literals("Ana")
    engine = redactor(detector)
    first, again = (
        send(engine, {"messages": [{"role": "user", "content": "Ana, " * 60_000}]})
        for _ in range(2)
    )
    assert first == again
    assert first["messages"][0]["content"].count("PERSON_") == 60_000
    assert len(detector.calls) == 1


def test_the_cache_gives_back_each_field_and_keeps_to_its_size():
    cache = SpanCache(10_000)
    findings = [
        Finding(1, 70_000, "EMAIL", False, 2, True, "email\\_k3x9q2mf"),
        Finding(0, 1, "IP"),
    ]
    for key in range(100):
        cache.put(key, findings)
    cache.put("clean", ())
    cache.put("outsized", findings * 100)
    assert [cache.get(key) for key in (0, 99, "clean", "outsized")] == [None, findings, [], None]


def test_the_span_cache_of_a_long_conversation_is_used_off_the_event_loop(monkeypatch):
    threads = set()

    def watched(method):
        def call(*arguments):
            threads.add(threading.current_thread())
            return method(*arguments)

        return call

    monkeypatch.setattr(SpanCache, "get", watched(SpanCache.get))
    monkeypatch.setattr(SpanCache, "put", watched(SpanCache.put))
    turns = [{"role": "user", "content": f"Ana has {n} " + "pears " * 50} for n in range(1000)]
    send(redactor(Literals("Ana")), {"messages": turns})
    assert threads and threading.main_thread() not in threads


def test_a_constraint_that_many_tools_share_is_tried_once(monkeypatch):
    tried, check = [], schemas._check
    monkeypatch.setattr(schemas, "_check", lambda *given: tried.append(given) or check(*given))
    tools = [
        {"type": "function", "function": {"name": f"f{n}", "parameters": {"maxLength": limit}}}
        for n, limit in enumerate([5, 50] * 100)
    ]
    body = {"messages": [{"role": "user", "content": "Ana"}], "tools": tools}
    send(redactor(Literals("Ana")), body)
    assert [tool["function"]["parameters"] for tool in tools] == [{}, {"maxLength": 50}] * 100
    assert tried == [("maxLength", 5), ("maxLength", 50)]
