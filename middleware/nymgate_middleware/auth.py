"""Turns a key into an identity, and keeps each key on its own plane."""

import time
from collections.abc import Collection, Iterable
from typing import Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity, Plane

_KEY_HINTS = {"data": "a data key (ng-...)", "admin": "an admin key (nga-...)"}


class Keys(Protocol):
    async def identify(self, secret: bytes) -> Identity | None:
        """None for a key that is unknown or revoked."""


class Auth:
    """`planes` maps each mounted path to the planes that open it, none for a public one.

    A path under no mount goes no further, so a new route cannot be open by accident.
    """

    def __init__(self, app: ASGIApp, keys: Keys, planes: dict[str, tuple[Plane, ...]]) -> None:
        self.app = app
        self.keys = keys
        self.mounts = [(f"{path}/", allowed) for path, allowed in planes.items()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (planes := self._planes(scope)):
            call = call_of(scope)
            _, call.identity = await _identify(self.keys, offered_keys(call.headers))
            _admit(call.identity, planes)
        await self.app(scope, receive, send)

    def _planes(self, scope: Scope) -> tuple[Plane, ...]:
        path = scope["path"] + "/"
        for mount, planes in self.mounts:
            # A mount spelled with escapes (%2F) could slip past a path rule in a proxy before us.
            if path.startswith(mount) and (scope["raw_path"] + b"/").startswith(mount.encode()):
                return planes
        raise GatewayError(
            "not_supported", "There is no such route. An OpenAI client's base URL ends in /v1."
        )


async def authenticate(
    keys: Keys, offered: Iterable[bytes], planes: tuple[Plane, ...]
) -> tuple[bytes, Identity]:
    """The key that works, and its holder. For what does not come as an HTTP request."""
    secret, identity = await _identify(keys, offered)
    _admit(identity, planes)
    return secret, identity


async def _identify(keys: Keys, offered: Iterable[bytes]) -> tuple[bytes, Identity]:
    # A client may send its old provider key in one header and ours in another.
    for secret in offered:
        identity = await keys.identify(secret)
        if identity and (identity.expires_at is None or identity.expires_at > time.time()):
            return secret, identity
    raise GatewayError(
        "invalid_api_key",
        "The API key is missing, unknown, revoked or expired. "
        "Send a Nymgate key as `Authorization: Bearer`.",
    )


def _admit(identity: Identity, planes: tuple[Plane, ...]) -> None:
    if identity.plane not in planes:
        raise GatewayError("wrong_plane", f"This route needs {_KEY_HINTS[planes[0]]}.")
    if identity.suspended:
        raise GatewayError("insufficient_scope", "This tenant is suspended.")


def offered_keys(headers: dict[bytes, bytes]) -> Collection[bytes]:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    offered = (
        bearer.strip() if scheme.lower() == b"bearer" else None,
        headers.get(b"x-api-key"),
        headers.get(b"api-key"),
    )
    return [secret for secret in offered if secret]
