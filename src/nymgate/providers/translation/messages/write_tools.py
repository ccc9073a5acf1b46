from nymgate.providers.translation import schemas
from nymgate.providers.translation.neutral import Json, Request, present
from nymgate.providers.translation.tools import object_schema

# What Anthropic compiles for one request, over all of its strict tools.
_MOST_STRICT_TOOLS, _MOST_OPTIONAL, _MOST_UNIONS = 20, 24, 16


def write_tools(request: Request) -> list[Json]:
    strict = _strict_tools(request)
    return [
        present(
            name=name,
            description=tool.description,
            input_schema=strict.get(name) or object_schema(tool),
            strict=name in strict or None,
        )
        for name, tool in request.tools.items()
    ]


def _strict_tools(request: Request) -> dict[str, Json]:
    """The schemas of as many strict tools as Anthropic can enforce, first come first served."""
    strict: dict[str, Json] = {}
    optional, unions = _complexity((request.format and request.format.schema) or {})
    for name, tool in request.tools.items():
        if not tool.strict or not schemas.anthropic_can_enforce(object_schema(tool)):
            continue
        schema = schemas.for_anthropic(object_schema(tool))
        more_optional, more_unions = _complexity(schema)
        optional, unions = optional + more_optional, unions + more_unions
        if len(strict) == _MOST_STRICT_TOOLS or optional > _MOST_OPTIONAL or unions > _MOST_UNIONS:
            break
        strict[name] = schema
    return strict


def _complexity(schema: Json) -> tuple[int, int]:
    nodes = list(schemas.subschemas(schema))
    optional = sum(len(schemas.optional_properties(node)) for node in nodes)
    return optional, sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)


def write_tool_choice(request: Request) -> Json | None:
    if request.tool_choice == "none":
        return {"type": "none"}
    kind = "tool" if request.forced_tool else "any" if request.tool_choice == "required" else "auto"
    if kind == "auto" and request.parallel_calls:
        return None
    serial = not request.parallel_calls or None
    return present(type=kind, name=request.forced_tool, disable_parallel_tool_use=serial)
