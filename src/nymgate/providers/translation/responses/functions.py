"""Presents each kind of tool that a Responses client runs as a plain function."""

from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.neutral import Tool
from nymgate.providers.translation.responses import request_shape as wire
from nymgate.providers.translation.tools import parse_object, to_json

TOOL_SEARCH = "tool_search"

_CUSTOM_SCHEMA = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole raw input."}},
    "required": ["input"],
    "additionalProperties": False,
}
# Descriptions of custom tools often forbid JSON, which here is the only way to call them.
_CUSTOM_NOTE = "Whatever is said above about JSON, pass the raw text as the string `input`."


def functions(tools: list[wire.AnyTool], field: str) -> list[Tool]:
    found: list[Tool] = []
    for index, tool in enumerate(tools):
        match tool:
            case wire.FunctionTool() | wire.CustomTool():
                found.append(_function(tool))
            case wire.Namespace():
                found += _members(tool)
            case wire.ToolSearch(execution="client"):
                found.append(
                    Tool(TOOL_SEARCH, tool.description, tool.parameters, kind="tool_search")
                )
            case wire.ToolSearch():
                pass  # Deferred tools are all sent at once, which leaves nothing to search for.
            # Codex offers this beside its own tools in every request, and works without it.
            case wire.WebSearch() if tool.external_web_access is not None and len(tools) > 1:
                pass
            case _:
                reason = "'web_search' has no equivalent there, so leave it out"
                raise Untranslatable(f"{field}[{index}].type", reason)
    return found


def wrap_input(text: str) -> str:
    return to_json({"input": text})


def unwrap_input(arguments: str) -> str:
    """If the model ignored the schema, the tool gets what it wrote and can say what is wrong."""
    text = (parse_object(arguments) or {}).get("input")
    return text if isinstance(text, str) else arguments


def _members(namespace: wire.Namespace) -> list[Tool]:
    members = [_function(tool, namespace.name) for tool in namespace.tools]
    if members and namespace.description:
        # Said once: it can be long, and a namespace can hold dozens of tools.
        about = f"About all {namespace.name} tools: {namespace.description}"
        members[0].description = _paragraphs(members[0].description, about)
    return members


def _function(tool: wire.FunctionTool | wire.CustomTool, namespace: str | None = None) -> Tool:
    if isinstance(tool, wire.FunctionTool):
        return Tool(tool.name, tool.description, tool.parameters, bool(tool.strict), namespace)
    grammar = None
    if tool.format and tool.format.definition:
        grammar = f"It must follow this {tool.format.syntax} grammar:\n{tool.format.definition}"
    description = _paragraphs(tool.description, _CUSTOM_NOTE, grammar)
    return Tool(tool.name, description, _CUSTOM_SCHEMA, namespace=namespace, kind="custom")


def _paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))
