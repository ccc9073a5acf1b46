"""Names the space that an embedding lies in, since vectors of two spaces compare as noise."""

import hmac
from collections.abc import Sequence
from typing import NamedTuple, Protocol
from urllib.parse import quote

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.wire.routes import MAIN_ROUTES

SPACE_HEADER = b"x-nymgate-embedding-space"
_EMBEDDINGS = MAIN_ROUTES["embeddings"]


class Space(NamedTuple):
    id: str
    model: str
    redacted: bool


class Versioned(Protocol):
    version: str


def space_of(
    redactor: Redactor,
    keyring: Keyring,
    identity: Identity | None,
    candidates: Sequence[Candidate],
    dimensions: object = None,
) -> Space:
    """The candidates of an embeddings call are all one model, perhaps at several providers."""
    model = candidates[0].model.removesuffix(":latest")
    key, policy = b"", b""
    trusted = all(candidate.trusted for candidate in candidates)
    if not trusted and (exchange := redactor.begin(identity)):
        key = keyring.key("embedding space", (identity and identity.tenant) or "")
        policy = exchange.tenancy.policy.fingerprint
    digest = hmac.digest(key, msgspec.json.encode([model, dimensions, policy]), "sha256")
    return Space(f"space_{digest[:12].hex()}", model, redacted=bool(key))


class EmbeddingSpace:
    def __init__(
        self, app: ASGIApp, redactor: Redactor, keyring: Keyring, detector: Versioned
    ) -> None:
        self.app = app
        self.redactor = redactor
        self.keyring = keyring
        self.detector = detector

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if call.route is not _EMBEDDINGS:
            await self.app(scope, receive, send)
            return

        # The second is Mistral's and Voyage's name for it.
        dimensions = call.body.get("dimensions") or call.body.get("output_dimension")
        space = space_of(self.redactor, self.keyring, call.identity, call.candidates, dimensions)
        current = call.response_headers[SPACE_HEADER] = space.id.encode()
        if call.headers.get(SPACE_HEADER, current) != current:
            raise GatewayError(
                "embedding_space_mismatch",
                f"This call's vectors would lie in {space.id}, not in the space that it asked "
                "for. The model, the dimensions, the tenant, the redaction policy or the secret "
                "differs. Put that back, or embed your documents again in the new space.",
                param="X-Nymgate-Embedding-Space",
                should_retry=False,
            )

        async def labelled(message: Message) -> None:
            # A detector that starts on demand has no version until it has been asked.
            if message["type"] == "http.response.start":
                version = quote(self.detector.version, safe="+/:=,;") if space.redacted else ""
                call.response_headers[b"x-nymgate-detector-version"] = version.encode() or b"none"
            await send(message)

        await self.app(scope, receive, labelled)
