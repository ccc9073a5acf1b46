"""One model at one provider, which a call may be sent to."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

_Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """US dollars per million tokens. Cached input costs the same as input unless it is given."""

    input: _Dollars
    output: _Dollars = 0
    cached_input: _Dollars | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    provider: str
    model: str
    kind: str
    # Inside the operator's boundary.
    trusted: bool = False
    # A runtime on the operator's own hardware.
    local: bool = False
    # False for `echo`, whose whole purpose is to show the pseudonyms.
    restored: bool = True
    # The tier that it was reached through.
    tier: str | None = None
    price: Price | None = None

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"
