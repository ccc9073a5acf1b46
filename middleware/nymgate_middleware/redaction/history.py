"""What one tenant's later calls need to know of its earlier answers.

Everything is found by keyed digest. Only a vault holds values, and it is encrypted.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.records import Records
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.vault import Vault


class Memo(NamedTuple):
    """Where values were restored into an answer."""

    places: Sequence[Finding]
    # The fingerprint of the policy that the answer's request was masked under.
    policy: bytes


_memo = msgspec.msgpack.Decoder(Memo)


class History:
    def __init__(self, records: Records, keyring: Keyring, tenant: str) -> None:
        self.digest = keyring.digester("text", tenant)
        self.shared = records.shared
        self._records = records
        self._keyring = keyring
        self._tenant = tenant

    def remember_answer(self, digest: bytes, anchor: int, memo: Memo) -> None:
        value = msgspec.msgpack.encode(memo)
        self._records.put(self._tenant, _turn_key(digest, anchor), value)
        # For a client that replays it after an edited or shortened history. An answer without
        # places has a key of its own, so that it cannot erase those of one with the same words.
        self._records.put(self._tenant, (b"p" if memo.places else b"c") + digest, value)

    async def answers(self, texts: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Memo]:
        """The memo of each (text, anchor) that has one."""
        digests = {pair: self.digest(pair[0]) for pair in texts}
        keys = {pair: _turn_key(digest, pair[1]) for pair, digest in digests.items()}
        found = await self._lookup_or_nothing(keys.values())
        if moved := {pair: digests[pair] for pair, key in keys.items() if key not in found}:
            wanted = {kind + digest for digest in moved.values() for kind in (b"p", b"c")}
            found |= await self._lookup_or_nothing(wanted)
            keys |= {pair: (b"p" if b"p" + d in found else b"c") + d for pair, d in moved.items()}
        return {pair: _memo.decode(found[key]) for pair, key in keys.items() if key in found}

    def remember_signer(self, content: str, kind: str) -> None:
        self._records.put(self._tenant, b"s" + self.digest(content), kind.encode())

    async def signers(self, contents: Iterable[str]) -> dict[str, str]:
        keys = {b"s" + self.digest(content): content for content in contents}
        found = await self._lookup_or_nothing(keys)
        return {keys[key]: kind.decode() for key, kind in found.items()}

    def keep_vault(self, vault: Vault) -> bytes:
        """Store `vault`. Returns its key, for `link`."""
        exported = vault.export()
        key = b"v" + self.digest(exported.decode())
        self._records.put(self._tenant, key, self._keyring.seal(exported, key))
        return key

    def link(self, state: str, vault_key: bytes) -> None:
        """Say which vault restores something that the provider keeps."""
        self._records.put(self._tenant, b"l" + self.digest(state), vault_key)

    async def reopen(self, states: Iterable[str], vault: Vault) -> None:
        links = await self._records.get(
            [b"l" + self.digest(state) for state in states], changing=True
        )
        sealed = await self._records.get(set(links.values()))
        for key in sorted(sealed):
            vault.load(self._keyring.open(sealed[key], key))

    async def _lookup_or_nothing(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        # What is not recognised is scanned, so an outage of the store need not stop traffic.
        try:
            return await self._records.get(keys)
        except GatewayError:
            return {}


def _turn_key(digest: bytes, anchor: int) -> bytes:
    return b"a" + digest + anchor.to_bytes(4)
