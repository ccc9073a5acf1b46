"""The limits that can be set on a tenant or a key."""

from typing import Annotated

import msgspec

_Limit = Annotated[int, msgspec.Meta(ge=1, le=10**12)] | None


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    requests_per_second: _Limit = None
    requests_per_minute: _Limit = None
    tokens_per_minute: _Limit = None
    concurrency: _Limit = None

    def over(self, defaults: "Limits") -> "Limits":
        names = Limits.__struct_fields__
        return Limits(*(getattr(self, name) or getattr(defaults, name) for name in names))


NO_LIMITS = Limits()
