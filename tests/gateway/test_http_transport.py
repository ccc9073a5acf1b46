"""The transport against a server that answers byte for byte as it is told."""

import asyncio
import contextlib
import gzip
import random

import pytest
import uvloop
from yarl import URL

from nymgate.http_transport import Http
from nymgate.transport import TransportError

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"content-length: 5\r\n\r\nhello"
HANG_UP = None


class Scripted:
    """Each step is the list of writes that answers one request's head. No body is read."""

    def __init__(self, steps):
        self.steps, self.heads, self.writers = list(steps), [], []
        self.http = Http()

    async def serve(self, reader, writer):
        self.writers.append(writer)
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                self.heads.append((await reader.readuntil(b"\r\n\r\n")).decode().lower())
                if self.heads[-1].startswith("post"):
                    writer.transport.pause_reading()
                for data in self.steps.pop(0):
                    await asyncio.sleep(0.02)
                    writer.close() if data is HANG_UP else writer.write(data)

    async def fetch(self, body=b"", silence=5, headers=None, url=None):
        method = "POST" if body else "GET"
        response = await self.http.send(method, url or self.url, headers or {}, body, silence)
        try:
            return response.status, await response.read_all()
        finally:
            response.close()


def against(steps, scenario, kind=Scripted):
    async def run():
        peer = kind(steps)
        server = await asyncio.start_server(peer.serve, "127.0.0.1", 0)
        peer.url = URL(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1/a?b=c")
        try:
            async with asyncio.timeout(20):
                return await scenario(peer)
        finally:
            await peer.http.aclose()
            server.close()
            for writer in peer.writers:
                writer.transport.abort()

    return uvloop.run(run())


@pytest.mark.parametrize(
    "writes",
    [
        [HELLO[:9], HELLO[9:-2], HELLO[-2:]],
        [OK + b"transfer-encoding: chunked\r\n\r\n", b"2\r\nhe\r\n", b"3\r\nllo\r\n0\r\n\r\n"],
        [b"HTTP/1.0 200 OK\r\n\r\nhe", b"llo", HANG_UP],
        [b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Early Hints\r\n\r\n", HELLO],
    ],
)
def test_every_framing_of_an_answer_is_read(writes):
    assert against([writes], Scripted.fetch) == (200, b"hello")


@pytest.mark.parametrize("encoding", [b"identity", b"gzip"])
def test_an_answer_larger_than_the_buffer_is_whole_and_its_connection_serves_again(encoding):
    text = random.Random(1).randbytes(1000) * 5000
    body = gzip.compress(text) if encoding == b"gzip" else text
    head = OK + b"content-encoding: %s\r\ncontent-length: %d\r\n\r\n" % (encoding, len(body))

    async def scenario(peer):
        response = await peer.http.send("GET", peer.url, {}, b"", 5)
        await asyncio.sleep(0.1)
        assert await response.read_all() == text
        response.close()
        return await peer.fetch(), len(peer.writers)

    assert against([[head + body], [HELLO]], scenario) == ((200, b"hello"), 1)


def test_one_request_leaves_no_header_or_cookie_for_the_next():
    async def scenario(peer):
        await peer.fetch(headers={"authorization": "Bearer one"})
        await peer.fetch()
        return peer.heads

    cookie = OK + b"set-cookie: a=b\r\ncontent-length: 0\r\n\r\n"
    first, second = against([[cookie], [HELLO]], scenario)

    assert first.startswith("get /v1/a?b=c http/1.1\r\nhost: 127.0.0.1:")
    assert second == first.replace("authorization: bearer one\r\n", "") != first


@pytest.mark.parametrize(
    ("writes", "kind"),
    [
        ([], "silent"),
        ([HELLO[:-2]], "silent"),
        ([HANG_UP], "broken"),
        ([HELLO[:-2], HANG_UP], "broken"),
        ([b"not http\r\n\r\n"], "broken"),
    ],
)
def test_a_failure_has_its_kind_and_its_connection_is_not_used_again(writes, kind):
    async def scenario(peer):
        with pytest.raises(TransportError, match=kind):
            await peer.fetch(b"{}", silence=0.3)
        return await peer.fetch(), len(peer.writers)

    assert against([writes, [HELLO]], scenario) == ((200, b"hello"), 2)


def test_an_abandoned_request_s_late_answer_never_reaches_the_next_caller():
    async def scenario(peer):
        await peer.fetch()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(peer.fetch(), 0.05)
        return await peer.fetch()

    late = [b""] * 10 + [HELLO.replace(b"hello", b"other")]
    assert against([[HELLO], late, [HELLO]], scenario) == (200, b"hello")


def test_an_answer_that_nobody_asked_for_never_reaches_the_next_caller():
    async def scenario(peer):
        await peer.fetch()
        await asyncio.sleep(0.2)
        return await peer.fetch()

    unasked = HELLO.replace(b"hello", b"other")
    assert against([[HELLO, unasked], [HELLO]], scenario) == (200, b"hello")


def test_a_read_is_repeated_if_its_connection_closes_under_it():
    assert against([[HANG_UP], [HELLO]], Scripted.fetch) == (200, b"hello")


def test_interim_answers_break_the_silence():
    busy = [b"HTTP/1.1 102 Processing\r\n\r\n"] * 50
    assert against([[*busy, HELLO]], lambda peer: peer.fetch(silence=0.5)) == (200, b"hello")


def test_a_slow_upload_is_no_silence_and_arrives_whole():
    body = random.Random(1).randbytes(1001) * 40_000

    class Reading(Scripted):
        async def serve(self, reader, writer):
            self.writers.append(writer)
            await reader.readuntil(b"\r\n\r\n")
            for at in range(0, len(body), 10**6):
                await asyncio.sleep(0.05)
                assert await reader.readexactly(len(part := body[at : at + 10**6])) == part
            writer.write(HELLO)

    assert against([], lambda peer: peer.fetch(body, silence=1), Reading) == (200, b"hello")


def test_a_refusal_is_heard_before_the_body_is_through():
    async def scenario(peer):
        return await peer.fetch(b"x" * 2**25), await peer.fetch(), len(peer.writers)

    refusal = b"HTTP/1.1 413 Too Large\r\ncontent-length: 2\r\n\r\nno"
    assert against([[refusal], [HELLO]], scenario) == ((413, b"no"), (200, b"hello"), 2)


def test_a_header_cannot_start_a_line():
    async def scenario(peer):
        with pytest.raises(ValueError, match=r"(?i)injection"):
            await peer.fetch(headers={"x-a": "1\r\nx-b: 2"})
        return peer.heads

    assert against([], scenario) == []


def test_a_proxy_for_plain_http_gets_the_whole_url_and_its_own_password(monkeypatch):
    async def scenario(peer):
        monkeypatch.setenv("http_proxy", f"http://me:pw@127.0.0.1:{peer.url.port}")
        monkeypatch.setenv("no_proxy", "other.localhost")
        for _ in range(2):
            await peer.fetch(url=URL("http://provider.localhost/v1/a?b=c"))
        return peer.heads

    first, second = against([[HELLO], [HELLO]], scenario)

    assert first == second
    assert first.startswith("get http://provider.localhost/v1/a?b=c http/1.1\r\n")
    assert "proxy-authorization: basic bwu6chc=\r\n" in first
