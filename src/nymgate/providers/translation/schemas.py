"""What each API's constrained decoding accepts of JSON Schema."""

import graphlib
from collections.abc import Iterator
from typing import Any

from nymgate.providers.translation.neutral import Json
from nymgate.providers.translation.tools import to_json

_NAMED_CHILDREN = ("properties", "$defs", "definitions")
_LISTED_CHILDREN = ("anyOf", "oneOf", "allOf")
_ANTHROPIC_KEYWORDS = {"type", "required", "enum", "const", "$ref", "title", "description"}
_ANTHROPIC_FORMATS = (
    *("date-time", "time", "date", "duration"),
    *("email", "hostname", "uri", "ipv4", "ipv6", "uuid"),
)
_TYPING_KEYWORDS = {"type", "enum", "const", "$ref", *_LISTED_CHILDREN}


def subschemas(schema: Json) -> Iterator[Json]:
    """The schema and every schema within it."""
    waiting: list[Any] = [schema]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, dict):
            continue
        yield node
        for keyword, value in node.items():
            if keyword in _NAMED_CHILDREN and isinstance(value, dict):
                waiting += value.values()
            elif keyword in _LISTED_CHILDREN and isinstance(value, list):
                waiting += value
            elif keyword == "items":
                waiting.append(value)


def optional_properties(node: Json) -> list[str]:
    properties, required = node.get("properties"), node.get("required")
    if not isinstance(properties, dict):
        return []
    listed = set(map(str, required)) if isinstance(required, list) else set()
    return [name for name in properties if name not in listed]


def openai_can_enforce(schema: Json) -> bool:
    """OpenAI's strict mode wants every object closed and every property required."""
    return all(
        node.get("additionalProperties") is False and not optional_properties(node)
        for node in subschemas(schema)
        if _is_object(node)
    )


def anthropic_can_enforce(schema: Json) -> bool:
    """Anthropic wants each value typed in one way, no recursion, and every object closed."""
    return not _is_recursive(schema) and all(
        len({"type", *_LISTED_CHILDREN} & node.keys()) <= 1
        and not _TYPING_KEYWORDS.isdisjoint(node)
        and not _is_mapping(node)
        for node in subschemas(schema)
    )


def for_anthropic(node: Any) -> Any:
    """Close every object, and describe in words the constraints that Anthropic rejects."""
    if not isinstance(node, dict):
        return node
    kept: Json = {}
    described: Json = {}
    for keyword, value in node.items():
        if keyword in _NAMED_CHILDREN and isinstance(value, dict):
            kept[keyword] = {name: for_anthropic(child) for name, child in value.items()}
        elif keyword in _LISTED_CHILDREN and isinstance(value, list):
            kept["anyOf" if keyword == "oneOf" else keyword] = list(map(for_anthropic, value))
        elif keyword == "items":
            kept[keyword] = for_anthropic(value)
        elif (
            keyword in _ANTHROPIC_KEYWORDS
            or (keyword == "format" and value in _ANTHROPIC_FORMATS)
            or (keyword == "minItems" and value in (0, 1))
        ):
            kept[keyword] = value
        elif keyword not in ("additionalProperties", "$schema"):
            described[keyword] = value
    if _is_object(node):
        kept["additionalProperties"] = False
    if described:
        kept["description"] = f"{node.get('description', '')}\n\n{to_json(described)}".lstrip()
    return kept


def _is_object(node: Json) -> bool:
    kind = node.get("type")
    return kind == "object" or (isinstance(kind, list) and "object" in kind)


def _is_recursive(schema: Json) -> bool:
    references = {"#": _references(schema)}
    for keyword in ("$defs", "definitions"):
        if isinstance(definitions := schema.get(keyword), dict):
            references |= {f"#/{keyword}/{k}": _references(v) for k, v in definitions.items()}
    try:
        graphlib.TopologicalSorter(references).prepare()
    except graphlib.CycleError:
        return True
    return False


def _references(schema: Json) -> set[str]:
    return {str(node["$ref"]) for node in subschemas(schema) if "$ref" in node}


def _is_mapping(node: Json) -> bool:
    """Whether closing the object would lose what it is meant to hold."""
    others = node.get("additionalProperties")
    if not _is_object(node) or others is False:
        return False
    return others is not None or not node.get("properties")
