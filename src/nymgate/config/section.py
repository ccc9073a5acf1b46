"""What every table of the configuration has in common."""

from typing import Annotated

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Count = Annotated[int, msgspec.Meta(ge=1)]


class Section(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass
