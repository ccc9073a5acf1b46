"""Keyed digests and encryption under the instance secret."""

import hashlib
import hmac
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class Keyring:
    """Derives a separate key for each purpose and tenant.

    Stored records and every pseudonym depend on these derivations, so they must never change.
    """

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._cipher = AESGCM(self.key("encryption"))

    def key(self, purpose: str, tenant: str = "") -> bytes:
        return hmac.digest(self._secret, f"{purpose}\0{tenant}".encode(), "sha256")

    def digester(self, purpose: str, tenant: str = "") -> "Digester":
        return Digester(self.key(purpose, tenant))

    def seal(self, plaintext: bytes, context: bytes) -> bytes:
        """Encrypt, bound to `context` so that the result opens nowhere else."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plaintext, context)

    def open(self, sealed: bytes, context: bytes) -> bytes:
        return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], context)


class Digester:
    def __init__(self, key: bytes) -> None:
        self._keyed = hashlib.blake2b(key=key, digest_size=16)

    def __call__(self, text: str) -> bytes:
        state = self._keyed.copy()
        state.update(text.encode())
        return state.digest()
