"""The process that runs callers' schemas: a job in, a verdict out, each one line of JSON.

A small schema can take exponential time or overflow the validator's stack, and native code
cannot be interrupted. So the kernel ends this process when a job has had its time.
"""

import contextlib
import json
import resource
import signal
import sys
from functools import lru_cache
from itertools import islice
from typing import Any

import jsonschema_rs
import msgspec

MAX_PROBLEMS = 10
_MAX_PROBLEM_LENGTH = 1000
_MEMORY_BYTES = 2 * 2**30
_CPU_SECONDS = 1
_CPU_SECONDS_PER_CHARACTER = 1e-6
# Their messages quote values from the schema, in a spelling that redaction might not recognise.
_QUOTING = ("enum", "const", "pattern", "not")


def main() -> None:
    # The gateway ends this process by closing its input, once its own calls have drained.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    # A core file would hold real values.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin.buffer:
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS + len(line) * _CPU_SECONDS_PER_CHARACTER)
        sys.stdout.buffer.write(msgspec.json.encode(verdict(*msgspec.json.decode(line))) + b"\n")
        sys.stdout.buffer.flush()


def verdict(schema: str, text: str | None) -> dict[str, Any]:
    """With no text, only the schema is checked."""
    try:
        validator = _validator(schema)
    except ValueError as error:
        return {"unusable": _fault(error)[:_MAX_PROBLEM_LENGTH]}
    if text is None:
        return {}
    try:
        instance = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return {"is_json": False}
    if validator.is_valid(instance):
        return {}
    errors = islice(validator.iter_errors(instance), MAX_PROBLEMS * 10)
    problems = dict.fromkeys(problem for error in errors for problem in _problems(error))
    return {"problems": list(problems)[:MAX_PROBLEMS]}


@lru_cache(maxsize=64)
def _validator(schema: str) -> jsonschema_rs.Validator:
    parsed = json.loads(schema, object_hook=_with_null)
    if not isinstance(parsed, dict | bool):
        raise ValueError("it must be a JSON object")
    return jsonschema_rs.validator_for(
        parsed, offline=True, validate_formats=True, mask="the value"
    )


def _with_null(node: dict[str, Any]) -> dict[str, Any]:
    """OpenAPI's `nullable`, which schema generators emit and providers honour."""
    if node.get("nullable") is True and isinstance(node.get("type"), str):
        node["type"] = list({node["type"], "null"})
        if isinstance(node.get("enum"), list) and None not in node["enum"]:
            node["enum"].append(None)
    return node


def _fault(error: ValueError) -> str:
    if not isinstance(error, jsonschema_rs.ValidationError):
        return f"{error}."
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Referencing):
        return (
            "a `$ref` or `$schema` names something that it does not hold, and the gateway fetches "
            f"nothing. Put each definition under `$defs`. ({error.message})"
        )
    return f"at {_pointer(error)}, {error.message}."


def _problems(error: jsonschema_rs.ValidationError) -> list[str]:
    kind = error.kind
    if isinstance(kind, jsonschema_rs.ValidationErrorKind.AnyOf):
        # An optional field is a choice between its schema and null: say how it fails the former.
        plausible = [errors for errors in kind.context if not _is_other_type(errors, error)]
        if len(plausible) == 1:
            return [problem for inner in plausible[0] for problem in _problems(inner)]
    keyword = error.schema_path[-1] if error.schema_path else ""
    unquoted = f"the value is not one that the schema's `{keyword}` allows"
    problem = f"At {_pointer(error)}: {unquoted if keyword in _QUOTING else error.message}."
    # Cutting it short could split a value, which redaction would then not find.
    too_long = len(problem) > _MAX_PROBLEM_LENGTH
    return ["A part with very long or very many names is wrong." if too_long else problem]


def _is_other_type(
    errors: list[jsonschema_rs.ValidationError], parent: jsonschema_rs.ValidationError
) -> bool:
    return any(e.kind.name == "type" and e.instance_path == parent.instance_path for e in errors)


def _pointer(error: jsonschema_rs.ValidationError) -> str:
    return " > ".join(map(str, error.instance_path)) or "the top level"


if __name__ == "__main__":
    main()
