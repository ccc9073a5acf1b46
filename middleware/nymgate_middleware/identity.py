"""Who is calling."""

from dataclasses import dataclass, field
from typing import Literal

from nymgate_middleware.allowance import Allowance
from nymgate_middleware.redaction.settings import TenantRedaction
from nymgate_middleware.switches import TenantCache, TenantCapture

Plane = Literal["data", "admin", "metrics"]


@dataclass(frozen=True, slots=True)
class Identity:
    key_id: str
    key_name: str
    plane: Plane
    # None for root.
    tenant: str | None = None
    expires_at: float | None = None
    suspended: bool = False
    privacy_mode: bool = False
    # The names that this key may ask for, as shell-style patterns. None allows all.
    models: tuple[str, ...] | None = None
    # The one end user that this key is bound to.
    user: str | None = field(default=None, repr=False)
    allowance: Allowance = field(default_factory=Allowance)
    cache: TenantCache | None = None
    capture: TenantCapture | None = None
    redaction: TenantRedaction = field(default_factory=TenantRedaction)

    @property
    def root(self) -> bool:
        return self.plane == "admin" and self.tenant is None
