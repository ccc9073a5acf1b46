"""Scores an answer against what its case expects, with no model as a judge."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from nymgate.comparison.suite import Case
from nymgate_middleware.sse import parse_object

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
_ABSENT = object()


def schema_for(expected: Any) -> dict[str, Any]:
    """The names and types of the expected fields, and none of their values."""
    if isinstance(expected, dict):
        return {
            "type": "object",
            "properties": {name: schema_for(value) for name, value in expected.items()},
            "required": list(expected),
            "additionalProperties": False,
        }
    if isinstance(expected, list):
        kinds = list({repr(kind): kind for kind in map(schema_for, expected or [""])}.values())
        return {"type": "array", "items": kinds[0] if len(kinds) == 1 else {"anyOf": kinds}}
    # If only the fields that should be null could be, the schema would give them away.
    return {"type": [_TYPES.get(type(expected), "string"), "null"]}


def checks(case: Case, answer: str) -> dict[str, bool]:
    """Whether the answer has each expected field or text."""
    if isinstance(case.expected, dict):
        return dict(_fields(case.expected, parse_object(answer.encode()), ""))
    texts = map(str, case.expected if isinstance(case.expected, list) else [case.expected])
    return {text: _holds(_folded(answer), _folded(text)) for text in texts}


def _fields(expected: dict[str, Any], given: Any, prefix: str) -> Iterator[tuple[str, bool]]:
    for name, wanted in expected.items():
        value = given.get(name, _ABSENT) if isinstance(given, dict) else _ABSENT
        if isinstance(wanted, dict) and wanted:
            yield from _fields(wanted, value, f"{prefix}{name}.")
        else:
            yield prefix + name, _canonical(value) == _canonical(wanted)


def _canonical(value: Any) -> str:
    """The same for values that differ in case, spacing or order; for 2 and 2.0; "" and null."""
    if isinstance(value, dict):
        return f"object {sorted((name, _canonical(item)) for name, item in value.items())}"
    if isinstance(value, list):
        return f"list {sorted(map(_canonical, value))}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return repr((_folded(value) or None) if isinstance(value, str) else value)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def _holds(answer: str, text: str) -> bool:
    """As whole words and numbers: 42 is not in 142, 42.5 or -42, nor "no" in "not"."""
    # Scripts from Thai onwards are mostly written without spaces, or join particles to words.
    letter = r"[^\W_\u0e00-\U0010ffff]"
    before = f"(?<!{letter})" if re.match(letter, text[0]) else ""
    after = f"(?!{letter})" if re.match(letter, text[-1]) else ""
    if text[0].isdigit():
        before += r"(?<!\d[.,])(?<!^[-−])(?<![\s(][-−])"
    if text[-1].isdigit():
        after += r"(?![.,]\d*[1-9]|[.,]000)"
    return re.search(before + re.escape(text) + after, answer) is not None
