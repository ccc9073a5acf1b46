"""The settings as they may be shown to root."""

import re
from typing import Any

import msgspec

from nymgate.config.settings import Settings

HIDDEN = "***"

_names_a_secret = re.compile(r"(token|secret|password|keys?)\Z").search
# Connection strings may hold a password anywhere, and the lists are made of the terms to protect.
_PRIVATE = {
    ("plugins",),
    ("storage", "database_url"),
    ("storage", "redis_url"),
    ("redaction", "allow"),
    ("redaction", "deny"),
    ("redaction", "patterns"),
}


def shown(settings: Settings) -> dict[str, Any]:
    view: dict[str, Any] = _shown(msgspec.to_builtins(settings), (), False)
    return view


def _shown(node: Any, place: tuple[str, ...], private: bool) -> Any:
    private = private or place in _PRIVATE or bool(place and _names_a_secret(place[-1]))
    if isinstance(node, dict):
        return {name: _shown(value, (*place, name), private) for name, value in node.items()}
    if isinstance(node, list | tuple):
        return [_shown(item, place, private) for item in node]
    if not isinstance(node, str):
        return node
    if private:
        return HIDDEN
    address, _, query = node.partition("?")
    return f"{address}?{HIDDEN}" if query and "://" in address else node
