"""Which calls may be answered from the cache, and what makes two of them the same."""

import msgspec

from nymgate_middleware.call import Call
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import Walk

# The client runs these. A tool of any other type may act, or look something up, at the provider.
_CLIENT_TOOLS = (None, "function", "custom")
_PROVIDER_TOOL_FIELDS = ("web_search_options", "mcp_servers")
_PROTOCOL_HEADERS = (b"anthropic-version", b"anthropic-beta", b"openai-beta")


def obstacle(call: Call) -> bytes | None:
    """Why this call cannot use the cache, if it cannot."""
    assert call.route is not None
    api, body = call.route.api, call.body
    if not call.route.main:
        return b"route"
    temperature = body.get("temperature")
    if api.name != "embeddings" and (temperature != 0 or temperature is False):
        return b"temperature"
    if _uses_provider_tools(body):
        return b"provider-tools"
    if body.get("store") or api.is_stored(body) or api.walk_request(body, Walk()).references:
        return b"provider-state"
    return None


def _uses_provider_tools(body: Json) -> bool:
    return any(body.get(name) is not None for name in _PROVIDER_TOOL_FIELDS) or any(
        tool.get("type") not in _CLIENT_TOOLS for tool in objects(body.get("tools"))
    )


def question(call: Call, query: bytes) -> bytes:
    """All that the answer depends on."""
    assert call.route is not None
    # Only the outer keys are sorted: a model follows the order of a schema's properties.
    fields = sorted({**call.body, "temperature": 0}.items())
    candidates = [(each.kind, each.name, each.tier) for each in call.candidates]
    headers = [call.headers.get(name) for name in _PROTOCOL_HEADERS]
    return msgspec.json.encode([call.route.path, call.redacted, query, headers, candidates, fields])
