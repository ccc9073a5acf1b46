"""What the meter remembers of responses that a provider keeps."""

import msgspec

from nymgate_middleware.call import Call
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.meter.row import Row
from nymgate_middleware.records import Records


class Stored(msgspec.Struct, array_like=True):
    # Prompt and answer together, which a follow-up pays for again.
    tokens: int
    # The estimate charged for a background response, until someone reads its real usage.
    estimate: Row | None


class StoredResponses:
    def __init__(self, records: Records, keyring: Keyring) -> None:
        self._records = records
        self._digest = keyring.digester("metering")

    async def recall(self, call: Call, response_id: str) -> Stored | None:
        found = await self._records.get([self._key(call, response_id)])
        return next((msgspec.json.decode(value, type=Stored) for value in found.values()), None)

    def remember(self, call: Call, response_id: str, stored: Stored) -> None:
        self._records.put(call.tenant, self._key(call, response_id), msgspec.json.encode(stored))

    def _key(self, call: Call, response_id: str) -> bytes:
        return b"m" + self._digest(f"{call.tenant}\0{response_id}")
