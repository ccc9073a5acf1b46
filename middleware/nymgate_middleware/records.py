"""What layers remember between calls."""

from collections.abc import Collection
from typing import Protocol


class Records(Protocol):
    """Small values under keyed digests, which outlive a restart and expire in time."""

    # Whether other processes read and write them too.
    shared: bool

    async def get(self, keys: Collection[bytes], *, changing: bool = False) -> dict[bytes, bytes]:
        """The values that exist. Raises `service_unavailable` when the store does not answer.

        `changing` is for keys that another process may have given a new value.
        """

    def put(self, tenant: str, key: bytes, value: bytes) -> None:
        """Visible to `get` at once, and durable soon."""

    async def flush(self) -> None:
        """Wait until everything put so far is durable."""
