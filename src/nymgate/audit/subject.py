"""What a write was made to."""

import re
from dataclasses import dataclass

from nymgate.storage.keys import NewKey
from nymgate.storage.tenants import Tenant

# Anything else in a path is the caller's text, and may be a secret pasted in the wrong place.
is_id = re.compile(r"[a-z]{2,12}_[0-9a-f]{24}").fullmatch


@dataclass(slots=True)
class Subject:
    tenant_id: str | None = None
    resource_id: str | None = None

    def take_from(self, result: object) -> None:
        """Notes the ids in what a write gave back."""
        made = result.key if isinstance(result, NewKey) else result
        owner = made.id if isinstance(made, Tenant) else getattr(made, "tenant_id", None)
        self.tenant_id = self.tenant_id or owner
        self.resource_id = getattr(made, "id", self.resource_id)
