"""The one object per request that the layers share."""

import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from starlette.types import Scope

from nymgate_middleware.identity import Identity
from nymgate_middleware.redaction.carried import Carried
from nymgate_middleware.redaction.vault import Vault
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.failure import Attempt
from nymgate_middleware.wire.api import Usage
from nymgate_middleware.wire.routes import Route
from nymgate_middleware.wire.walk import Walk

SCOPE_KEY = "nymgate.call"
# nginx's status for a caller who hung up.
CLIENT_CLOSED = 499


@dataclass(slots=True)
class Call:
    id: str
    headers: dict[bytes, bytes]
    # None for the routes that the gateway answers itself.
    route: Route | None = None
    # The provider-side id in the path, on routes that have one.
    resource: str | None = None
    identity: Identity | None = None
    # The end user as the caller names them, which may be an email address.
    user: str | None = field(default=None, repr=False)
    # For a call that the product makes itself, the id of the one that it serves.
    parent: str | None = None

    body: dict[str, Any] = field(default_factory=dict, repr=False)
    # The body as it came. A layer that changes `body` sets this to None.
    raw: bytes | None = field(default=None, repr=False)
    # Whether `raw` may still repeat a key, whose earlier value no layer would have seen.
    unvetted: bool = False
    size: int = 0
    # Whether the body has been through the detector, and so may be kept.
    redacted: bool = False
    # For texts that come from earlier calls, the values in each that those calls masked.
    carried: Mapping[str, Sequence[Carried]] = field(default_factory=dict, repr=False)
    # Records were put that `Saving` has to make durable before the answer goes on.
    unsaved: bool = False
    # What this call masked.
    vault: Vault | None = field(default=None, repr=False)

    candidates: tuple[Candidate, ...] = ()
    # The reference to the only provider key that may be used, for a follow-up to stored state.
    pinned_credential: str | None = None
    # The places of the body, once a layer has gone through it.
    walk: Walk | None = field(default=None, repr=False)
    # The kind of provider that signed each recognised reasoning block, by the block's `id()`.
    signers: dict[int, str] = field(default_factory=dict)

    # The attempt under way, and in the end the one that answered.
    candidate: Candidate | None = None
    # When the first attempt left for a provider, by `time.perf_counter`.
    sent_at: float | None = None
    credential: str | None = None
    # The `id()` of each signed block that this attempt leaves out.
    withheld: set[int] = field(default_factory=set)
    # The attempts before it, each as in `upstream_exhausted`.
    attempts: list[Attempt] = field(default_factory=list)
    translated: bool = False
    usage: Usage | None = None
    # Awaited before each attempt after the first, once the failed one is in `attempts`.
    # It raises a GatewayError if a budget cannot bear another.
    before_attempt: Callable[[], Awaitable[None]] | None = None
    cache_hit: bool = False
    # A budget limited the answer's length, which the caller had left open.
    limit_imposed: bool = False

    # The response's status once its headers have gone out, and whether content followed.
    status: int | None = None
    answering: bool = False
    finished: bool = False
    abandoned: bool = False
    response_headers: dict[bytes, bytes] = field(default_factory=dict)

    @property
    def tenant(self) -> str:
        return (self.identity and self.identity.tenant) or ""

    def payload(self) -> bytes:
        if self.raw is None or self.unvetted:
            encoded = msgspec.json.encode(self.body)
            self.raw = self.raw if self.raw and _says_no_more(self.raw, encoded) else encoded
            self.unvetted = False
        return self.raw


def _says_no_more(raw: bytes, encoded: bytes) -> bool:
    """A repeated key shows as more quotes, unless escaped ones make up for them."""
    return raw == encoded or (
        raw.startswith(b"{") and b"\\u0022" not in raw and raw.count(b'"') == encoded.count(b'"')
    )


def new_request_id() -> str:
    return f"req_{secrets.token_hex(12)}"


def call_of(scope: Scope) -> Call:
    call: Call = scope[SCOPE_KEY]
    return call
