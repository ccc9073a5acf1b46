"""What a Messages client and a Messages provider both require of content blocks."""

import re

from nymgate.providers.translation.neutral import Json
from nymgate.providers.translation.tools import parse_object

_VALID_ID = re.compile(r"[a-zA-Z0-9_-]+")
_ESCAPED_ID = re.compile(r"hex_((?:[0-9a-f]{2})*)")


def escape_id(call_id: str) -> str:
    """Fit Anthropic's pattern, reversibly: models with ids like `functions.ls:0` read them."""
    if _VALID_ID.fullmatch(call_id) and not call_id.startswith("hex_"):
        return call_id
    return f"hex_{call_id.encode().hex()}"


def unescape_id(call_id: str) -> str:
    escaped = _ESCAPED_ID.fullmatch(call_id)
    return bytes.fromhex(escaped[1]).decode(errors="replace") if escaped else call_id


def tool_input(arguments: str) -> Json:
    """Only an object will do. Broken arguments stay visible, so the model can correct them."""
    parsed = parse_object(arguments or "{}")
    return {"invalid_json": arguments} if parsed is None else parsed
