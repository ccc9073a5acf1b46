import json
import sys
from pathlib import Path

import openai
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import JSONResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient

from nymgate.library import Redacted, RedactionSettings
from tests.support.exchange import pseudonyms
from tests.support.process import Process, free_port
from tests.support.samples import CHAT, EMAIL, body_for, refusal, user

EXAMPLES = Path(__file__).parents[2] / "examples"
SECRET = "a-secret-for-tests-0123456789"
PROMPT = f"Write to {EMAIL} today."


class Example(Process):
    def command(self):
        options = ["--app-dir", EXAMPLES, "--port", self.port]
        return [sys.executable, "-m", "uvicorn", "wrapped_app:app", *options]


def test_the_example_sees_a_pseudonym_and_its_client_the_value(tmp_path):
    with Example(tmp_path, {"NYMGATE_SECRET": SECRET}) as example:
        client = openai.OpenAI(base_url=f"{example.url}/v1", api_key="unused", max_retries=0)
        request = {"model": "mine", "messages": [user(PROMPT)]}

        whole = client.chat.completions.create(**request).choices[0].message.content
        chunks = client.chat.completions.create(**request, stream=True)
        streamed = "".join(chunk.choices[0].delta.content for chunk in chunks)

    assert whole == streamed == f"You said: {PROMPT}"
    assert example.logs.count("The app sees: Write to EMAIL_") == 2
    assert EMAIL not in example.logs
    assert "Application shutdown complete" in example.logs and "Unclosed" not in example.logs


@pytest.fixture
def seen():
    return []


@pytest.fixture
def wrapped(sidecar, seen):
    """An app that repeats the body of any POST, compresses its answers, and has a socket."""

    async def repeat(request):
        seen.append((request.url.path, request.headers, await request.body()))
        message = {"role": "assistant", "content": (await request.body()).decode()}
        return JSONResponse({"choices": [{"message": message}]})

    async def greet(socket):
        await socket.accept()
        await socket.send_text(EMAIL)

    def make(sidecar_url=sidecar.url, **options):
        settings = RedactionSettings(sidecar_url=sidecar_url)
        routes = [WebSocketRoute("/ws", greet), Route("/{any:path}", repeat, methods=["POST"])]
        middleware = [
            Middleware(Redacted, secret=SECRET, settings=settings, **options),
            Middleware(GZipMiddleware, minimum_size=1),
        ]
        return TestClient(Starlette(routes=routes, middleware=middleware))

    return make


@pytest.mark.parametrize("chunked", [False, True])
def test_the_app_sees_a_consistent_request_at_its_own_path(wrapped, seen, chunked):
    raw = json.dumps(body_for(CHAT, PROMPT), indent=2).encode()

    with wrapped(base_path="/api/llm") as client:
        response = client.post(
            "/api/llm/chat/completions",
            content=iter([raw[:9], raw[9:]]) if chunked else raw,
            headers={"authorization": "Bearer mine"},
        )

    [(path, headers, body)] = seen
    assert pseudonyms(body.decode(), "EMAIL") and EMAIL.encode() not in body
    assert headers.getlist("content-length") == [str(len(body))]
    assert "transfer-encoding" not in headers
    assert (path, headers["authorization"]) == ("/api/llm/chat/completions", "Bearer mine")
    assert PROMPT in response.json()["choices"][0]["message"]["content"]


def test_other_routes_are_untouched(wrapped, seen):
    with wrapped() as client:
        for path in ("/contacts", "/v1/contacts", "/messages"):
            response = client.post(path, content=PROMPT)
            assert response.headers["content-encoding"] == "gzip"
            assert "x-nymgate-request-id" not in response.headers
        with client.websocket_connect("/ws") as socket:
            assert socket.receive_text() == EMAIL

    assert [body for _, _, body in seen] == [PROMPT.encode()] * 3


def test_without_a_detector_the_app_is_not_called(wrapped, seen):
    with wrapped(f"http://127.0.0.1:{free_port()}") as client:
        response = client.post(CHAT, json=body_for(CHAT, PROMPT))
    with pytest.raises(RuntimeError, match="lifespan"):
        wrapped().post(CHAT, json=body_for(CHAT, PROMPT))

    assert refusal(response) == (503, "redaction_unavailable")
    assert not seen
