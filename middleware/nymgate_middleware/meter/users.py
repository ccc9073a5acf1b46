"""End users' ids, which may be email addresses, are kept only encrypted and under a keyed hash."""

from functools import lru_cache

from nymgate_middleware.keyring import Keyring

_KEPT_CHARACTERS = 512


class EndUsers:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        self._digest = keyring.digester("end user")
        self._seal = lru_cache(maxsize=10_000)(keyring.seal)

    def hash_of(self, tenant: str, user: str) -> str:
        return self._digest(f"{tenant}\0{user}").hex()

    def conceal(self, tenant: str, user: str) -> tuple[str, bytes]:
        user_hash = self.hash_of(tenant, user)
        return user_hash, self._seal(user[:_KEPT_CHARACTERS].encode(), user_hash.encode())

    def reveal(self, user_hash: str, sealed: bytes) -> str:
        return self._keyring.open(sealed, user_hash.encode()).decode()
