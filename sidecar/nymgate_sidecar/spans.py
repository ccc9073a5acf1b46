"""What the detector reports."""

from typing import NamedTuple


class Span(NamedTuple):
    """One finding. Offsets are code points, and `end` is exclusive."""

    start: int
    end: int
    category: str
    # False for very short values and ordinary words ("Will", the password "test"), which would
    # damage a text if they were masked wherever else they stand.
    distinctive: bool = True
