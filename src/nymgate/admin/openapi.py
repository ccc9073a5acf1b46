"""The admin plane's OpenAPI document, made from the route table and the handlers' types."""

import inspect
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from starlette.routing import Route

from nymgate.admin.operation import Admin, Operation, Operations

Schema = dict[str, Any]

_REFUSALS = (400, 401, 403, 404, 409, 413, 503)
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "x-api-key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    "api-key": {"type": "apiKey", "in": "header", "name": "api-key"},
}


class Problem(msgspec.Struct):
    message: str
    type: str
    code: str
    param: str | None
    request_id: str


class Refusal(msgspec.Struct):
    error: Problem


def describing(routes: Sequence[Route]) -> Operations:
    """The route that describes `routes`, as they are when it is first called."""
    own = Operations()
    described = cache(lambda: document([r for r in routes if isinstance(r, Operation)]))

    @own.add("GET", "/openapi.json")
    async def get_openapi(admin: Admin) -> Schema:
        """This document."""
        return described()

    return own


def document(operations: Sequence[Operation]) -> Schema:
    roles = ("body", "query", "return")
    used = [(op, role) for op in operations for role in roles if role in op.types]
    (refusal, *schemas), components = msgspec.json.schema_components(
        [Refusal, *(operation.types[role] for operation, role in used)],
        ref_template="#/components/schemas/{name}",
    )
    paths: dict[str, Schema] = {}
    for operation in operations:
        own = {role: s for (op, role), s in zip(used, schemas, strict=True) if op is operation}
        described = _operation(operation, own, components)
        paths.setdefault(operation.path_format, {})[operation.method.lower()] = described
    whole: Schema = _portable(
        {
            "openapi": "3.1.0",
            "info": {"title": "Nymgate admin plane", "version": version("nymgate")},
            "security": [{name: []} for name in _KEYS],
            "paths": paths,
            "components": {
                "schemas": components,
                "securitySchemes": _KEYS,
                "responses": {"Refusal": {"description": "A refusal.", **_json(refusal)}},
            },
        }
    )
    return whole


def _operation(operation: Operation, own: dict[str, Schema], components: Schema) -> Schema:
    success: Schema = {"description": HTTPStatus(operation.status).phrase}
    if operation.status != HTTPStatus.NO_CONTENT:
        success |= _json(own["return"])
    refusals = {str(status): {"$ref": "#/components/responses/Refusal"} for status in _REFUSALS}
    scope = "Needs a root key." if operation.root else ""
    described: Schema = {
        "operationId": operation.name,
        "summary": operation.name.replace("_", " ").capitalize(),
        "description": f"{inspect.getdoc(operation.handler) or ''} {scope}".strip(),
        "tags": [operation.handler.__module__.rpartition(".")[2]],
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in operation.param_convertors
        ],
        "responses": {str(operation.status): success, **refusals},
    }
    if "query" in own:
        described["parameters"] += _query(components[own["query"]["$ref"].rpartition("/")[2]])
    if "body" in own:
        described["requestBody"] = {"required": True, **_json(own["body"])}
    return described


def _query(fields: Schema) -> list[Schema]:
    required = fields.get("required", ())
    return [
        {"name": name, "in": "query", "required": name in required, "schema": schema}
        for name, schema in fields["properties"].items()
    ]


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _portable(node: Any) -> Any:
    """JSON Schema's patterns are ECMAScript's, where `$` is Python's `\\Z`."""
    if isinstance(node, list):
        return [_portable(item) for item in node]
    if not isinstance(node, dict):
        return node
    portable = {name: _portable(value) for name, value in node.items()}
    if isinstance(pattern := node.get("pattern"), str):
        portable["pattern"] = pattern.replace(r"\Z", "$")
    return portable
