"""How a layer reports that something changed state."""

from typing import Any, Protocol


class Events(Protocol):
    def emit(self, tenant: str | None, kind: str, data: dict[str, Any]) -> None:
        """Never waits or raises. With no tenant, the event concerns them all."""
