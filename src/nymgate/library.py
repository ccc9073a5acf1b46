"""The redaction layer around an ASGI application of your own."""

import contextlib
from collections.abc import AsyncIterator, Collection

from cachetools import LRUCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate.config.errors import ConfigError
from nymgate.config.policy import load_policy
from nymgate.config.secrets import MIN_LENGTH
from nymgate.config.settings import RedactionSettings
from nymgate.detector.connection import connected, sidecar
from nymgate.vocabularies import Tiktoken
from nymgate_middleware.call import call_of
from nymgate_middleware.intake import Intake
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.observe import Observe
from nymgate_middleware.redaction.layer import Redaction
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.wire.routes import match_route

__all__ = ["Redacted", "RedactionSettings"]

_OWN_PATH = "nymgate.path"
# The first two describe the body as it came, and a compressed answer could not be restored.
_DROPPED_HEADERS = (b"content-length", b"transfer-encoding", b"accept-encoding")
_RECORD_BYTES = 32 * 2**20
_BYTES_PER_RECORD = 250


class Redacted:
    """Pseudonymises calls to the model APIs under `base_path`, and restores their answers."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        secret: str,
        settings: RedactionSettings | None = None,
        base_path: str = "/v1",
    ) -> None:
        if len(secret) < MIN_LENGTH:
            raise ConfigError("secret", f"must have at least {MIN_LENGTH} characters.")
        self.app = app
        self._keyring = Keyring(secret.encode())
        self._settings = settings or RedactionSettings()
        self._policy = load_policy(self._settings)
        self._base = base_path.rstrip("/") + "/"
        self._layers: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(scope, receive, send)
        elif scope["type"] == "http" and (path := self._api_path(scope)):
            if self._layers is None:
                raise RuntimeError("Redacted starts its detector at lifespan startup: enable it.")
            await self._layers({**scope, "path": path, _OWN_PATH: scope["path"]}, receive, send)
        else:
            await self.app(scope, receive, send)

    def _api_path(self, scope: Scope) -> str | None:
        """The path as the layers know it, if it is that of a model API."""
        own = scope["path"].removeprefix(scope.get("root_path", ""))
        if not own.startswith(self._base):
            return None
        path = "/v1/" + own.removeprefix(self._base).rstrip("/")
        route, _ = match_route(scope["method"], path)
        return path if route else None

    async def _hand_over(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [header for header in scope["headers"] if header[0] not in _DROPPED_HEADERS]
        headers.append((b"content-length", b"%d" % len(call_of(scope).payload())))
        # With an extension, an answer could go out by a road that the layers do not read.
        own = {**scope, "path": scope[_OWN_PATH], "headers": headers, "extensions": {}}
        await self.app(own, receive, send)

    async def _lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with contextlib.AsyncExitStack() as stack:
            try:
                self._layers = await stack.enter_async_context(self._running())
            except ConfigError as error:
                await send({"type": "lifespan.startup.failed", "message": str(error)})
                raise

            async def stop_before_the_server(message: Message) -> None:
                if message["type"] != "lifespan.startup.complete":
                    await stack.aclose()
                await send(message)

            await self.app(scope, receive, stop_before_the_server)

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[ASGIApp]:
        settings, metrics, needed = self._settings, Metrics(), bool(self._policy.categories)
        with sidecar(settings, needed=needed) as place:
            async with connected(place, settings.timeout, needed=needed) as detector:
                redactor = Redactor(
                    self._policy,
                    detector,
                    self._keyring,
                    _RecordsInMemory(),
                    metrics,
                    Tiktoken(),
                    settings.cache_mb * 2**20,
                )
                yield Observe(Intake(Redaction(self._hand_over, redactor)), metrics)


class _RecordsInMemory:
    shared = False

    def __init__(self) -> None:
        self._values: LRUCache[bytes, bytes] = LRUCache(
            _RECORD_BYTES, lambda value: min(_BYTES_PER_RECORD + len(value), _RECORD_BYTES)
        )

    async def get(self, keys: Collection[bytes], *, changing: bool = False) -> dict[bytes, bytes]:
        return {key: self._values[key] for key in keys if key in self._values}

    def put(self, tenant: str, key: bytes, value: bytes) -> None:
        self._values[key] = value

    async def flush(self) -> None:
        pass
