"""Whose memory it is."""

from typing import NamedTuple

from nymgate_middleware.errors import GatewayError

# For a user and for a session.
MAX_NAME = 512


class Owner(NamedTuple):
    tenant: str
    # The name and not the id, so that a key that replaces another keeps its memory.
    key_name: str
    user: str


def checked_name(name: str, param: str) -> str:
    """Bytes that were no UTF-8 all read as U+FFFD, which would make Zoë and Zoé one user."""
    if not 0 < len(name) <= MAX_NAME or "\ufffd" in name:
        message = f"{param} must have from 1 to {MAX_NAME} characters, in UTF-8."
        raise GatewayError("invalid_request", message, param=param)
    return name
