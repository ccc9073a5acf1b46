"""A server on loopback that stands in for every provider, and keeps what it receives."""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_plus, urlsplit

import msgspec

from nymgate.config.settings import Settings
from nymgate.providers.registry import ECHO
from nymgate.providers.settings import ProviderSettings
from nymgate.verification.answers import answer
from nymgate.verification.marks import texts_in
from nymgate_middleware.wire.routes import ROUTES, Route

MODEL = "verify"
# The others act on a stored response, and carry no text of the caller's.
TEXT_ROUTES = [route for route in ROUTES if "{" not in route.path]

# Between them, these two kinds take every API, natively and in translation.
_STAND_INS = {kind: ProviderSettings(kind=kind) for kind in ("openai", "anthropic")}
# Each call names its provider directly, and these name models that the recorder does not have.
_NAMES = ("routing", "tiers", "presets", "tasks", "aliases", "rules", "prices", "models")


class Received(NamedTuple):
    route: Route
    # Of the target, the headers and the body.
    texts: list[str]


class Recorder(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received: list[Received] = []

    def take(self) -> list[Received]:
        taken, self.received = self.received, []
        return taken

    def in_place_of_providers(self, settings: Settings) -> Settings:
        """`settings` with no provider's own address or key left in them."""
        key_file = Path(settings.data_dir, "recorder-key")
        key_file.write_text("not-a-key")
        providers = {
            name: msgspec.structs.replace(
                provider,
                base_url=f"http://127.0.0.1:{self.server_port}",
                keys=[f"file:{key_file}"],
                models=[MODEL],
            )
            for name, provider in (real_providers(settings) or _STAND_INS).items()
        }
        defaults = {name: getattr(Settings(), name) for name in _NAMES}
        return msgspec.structs.replace(settings, providers=providers, **defaults)


class _Handler(BaseHTTPRequestHandler):
    server: Recorder

    def do_POST(self) -> None:
        path = urlsplit(self.path).path
        route = next(each for each in TEXT_ROUTES if path.endswith(each.path.removeprefix("/v1")))
        body = msgspec.json.decode(self.rfile.read(int(self.headers["content-length"])))
        del self.headers["content-length"]  # it could equal a piece of a marked number
        head = [unquote_plus(text) for text in (self.path, *self.headers.values())]
        self.server.received.append(Received(route, [*head, *texts_in(body)]))

        whole, events = answer(route, body)
        if body.get("stream"):
            self._send("text/event-stream", b"".join(route.api.frame(e).raw for e in events))
        else:
            self._send("application/json", msgspec.json.encode(whole))

    def _send(self, content_type: str, content: bytes) -> None:
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass


def real_providers(settings: Settings) -> dict[str, ProviderSettings]:
    return {name: each for name, each in settings.providers.items() if each.kind != ECHO}


@contextlib.contextmanager
def recording() -> Iterator[Recorder]:
    with Recorder() as recorder:
        threading.Thread(target=recorder.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield recorder
        finally:
            recorder.shutdown()
