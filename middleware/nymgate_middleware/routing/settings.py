"""How hard to try before a call fails."""

from typing import Annotated

import msgspec

_Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]


class FailoverSettings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    # For all attempts together, until content flows. A local runtime may need all of it.
    deadline: _Seconds = 1800
    # Further attempts once every candidate has had one. The official SDKs triple the total.
    retries: Annotated[int, msgspec.Meta(ge=0, le=10)] = 2
    backoff: _Seconds = 0.2
    breaker_failures: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    breaker_window: _Seconds = 30
    breaker_cooldown: _Seconds = 60
