"""Whose memory it is."""

from typing import NamedTuple

# For a user and for a session.
MAX_NAME = 512


class Owner(NamedTuple):
    tenant: str
    # The name and not the id, so that a key that replaces another keeps its memory.
    key_name: str
    user: str
