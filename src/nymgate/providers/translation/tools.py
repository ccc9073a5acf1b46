"""Tool names, choices and arguments, in the form that every provider accepts."""

import hashlib
import re
from collections.abc import Iterable

import msgspec

from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.neutral import Json, Request, Tool, ToolMode

_NAME_LIMIT = 64
_NOT_IN_NAMES = re.compile(r"[^a-zA-Z0-9_-]")
_OBJECT = msgspec.json.Decoder(Json)


def provider_name(name: str, namespace: str | None = None) -> str:
    """Depends on nothing but the tool, so that a call in the history never changes its name."""
    # `functions` is where tools live by default, and prompts refer to them by their bare names.
    if namespace and namespace != "functions":
        name = f"{namespace}__{name}"
    if len(name) <= _NAME_LIMIT and not _NOT_IN_NAMES.search(name):
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    # The end of a long name says what the tool does; the start only says where it comes from.
    return f"t{digest}_{_NOT_IN_NAMES.sub('_', name)[10 - _NAME_LIMIT :]}"


def by_provider_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for tool in tools:
        name = provider_name(tool.name, tool.namespace)
        earlier = named.setdefault(name, tool)
        if (earlier.name, earlier.kind) != (tool.name, tool.kind):
            raise Untranslatable("tools", "two tools would share a name there, so rename one")
        named[name] = tool
    return named


def choose(request: Request, mode: ToolMode) -> None:
    if mode == "required" and not request.tools:
        raise Untranslatable("tool_choice", "it requires a call, so add `tools`")
    request.tool_choice = mode


def force(request: Request, name: str, namespace: str | None = None) -> None:
    """Make the model call one tool."""
    (request.forced_tool,) = _offered(request, [provider_name(name, namespace)])
    request.tool_choice = "required"


def allow_only(request: Request, names: list[str]) -> None:
    """Withdraw every tool but those with these provider names."""
    request.tools = {name: request.tools[name] for name in _offered(request, names)}


def _offered(request: Request, names: list[str]) -> list[str]:
    if not all(name in request.tools for name in names):
        raise Untranslatable("tool_choice", "it must name tools that are in `tools`")
    return names


def object_schema(tool: Tool) -> Json:
    """Providers insist on an object schema, even for a tool without parameters."""
    return {"type": "object", "properties": {}} | (tool.schema or {})


def parse_object(text: str) -> Json | None:
    try:
        return _OBJECT.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
