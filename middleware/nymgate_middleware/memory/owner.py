"""Whose memory it is."""

from typing import NamedTuple


class Owner(NamedTuple):
    tenant: str
    # The name and not the id, so that a key that replaces another keeps its memory.
    key_name: str
    user: str
