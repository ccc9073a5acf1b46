"""Owners and sessions as keyed digests, which is all that a store sees of their names."""

import re
from typing import NamedTuple

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring

_DIGITS = 20
_SESSION_ID = re.compile("ses_" + 3 * f"([0-9a-f]{{{_DIGITS}}})")


class Address(NamedTuple):
    """A part that is None stands for any."""

    tenant: str
    key: str | None = None
    user: str | None = None
    session: str | None = None

    @property
    def session_id(self) -> str:
        return f"ses_{self.key}{self.user}{self.session}"

    @property
    def owner(self) -> "Address":
        return self._replace(session=None)

    def covers(self, other: "Address") -> bool:
        return all(mine in (None, theirs) for mine, theirs in zip(self, other, strict=True))


def address_of(
    keyring: Keyring,
    tenant: str,
    key_name: str | None = None,
    user: str | None = None,
    session: str | None = None,
) -> Address:
    digest = keyring.digester("memory address", tenant)
    key, user, session = (
        None if name is None else digest(f"{kind}\0{name}").hex()[:_DIGITS]
        for kind, name in (("key", key_name), ("user", user), ("session", session))
    )
    return Address(tenant, key, user, session)


def session_address(tenant: str, session_id: str) -> Address:
    if match := _SESSION_ID.fullmatch(session_id):
        return Address(tenant, *match.groups())
    raise no_such_session()


def no_such_session() -> GatewayError:
    return GatewayError("resource_not_found", "There is no such session.")
