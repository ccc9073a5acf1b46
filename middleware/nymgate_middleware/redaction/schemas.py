"""Keeps a masked schema valid, and lets a model that follows it write a pseudonym."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from nymgate_middleware.redaction.carried import Carried, with_carried
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.jsontext import unescaped
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.vault import Entry
from nymgate_middleware.wire.shape import Json

_CONSTRAINTS = ("format", "pattern", "minLength", "maxLength")
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
# Their contents are instances, not schemas.
_INSTANCES = ("const", "default", "enum", "examples")
_VOCABULARY = frozenset(
    {*_CONSTRAINTS, *_BOUNDS, *_INSTANCES, "type", "title", "description", "required", "items"}
    | {"properties", "additionalProperties", "anyOf", "oneOf", "allOf", "$ref", "$defs", "$schema"}
    | {"object", "array", "string", "number", "integer", "boolean", "null"}
)
# Values of one category look alike, so a few speak for thousands.
_SAMPLE = 20
_MAX_NAME = 128
_SEPARATORS = re.compile(r"[ ().-]")

_Constraints = tuple[tuple[str, str | int], ...]


class Relaxer:
    def __init__(self, entries: Iterable[Entry]) -> None:
        seen: Counter[str] = Counter()
        self._entries = []
        # Tools repeat the same few constraints.
        self._verdicts: dict[_Constraints, set[str]] = {}
        for entry in entries:
            seen[entry.category] += 1
            if seen[entry.category] <= _SAMPLE:
                self._entries.append(entry)

    def relax(self, schema: Any) -> None:
        """Remove each constraint that admits a value and rejects its pseudonym."""
        for part in _subschemas(schema):
            self._relax(part)

    def _relax(self, schema: Json) -> None:
        given = tuple((k, schema[k]) for k in _CONSTRAINTS if type(schema.get(k)) in (str, int))
        if given not in self._verdicts:
            self._verdicts[given] = self._in_the_way(given)
        for name in self._verdicts[given]:
            del schema[name]

    def _in_the_way(self, given: _Constraints) -> set[str]:
        checks = {name: _check(name, value) for name, value in given}
        return {
            name
            for entry in self._entries
            if _fits(entry.value, checks.values())
            for name, check in checks.items()
            if not check(entry.pseudonym)
        }


def fitted(text: str, findings: Sequence[Finding], policy: Policy) -> list[Finding]:
    """The findings in a schema's text, with its keywords spared and each name masked alike.

    A name recurs in `properties`, `required` and `$ref`. An ordinary word that was detected in only
    one of them would leave the others pointing at nothing.
    """
    findings = [found for found in findings if _string_around(text, found) not in _VOCABULARY]
    names = [
        Carried(unescaped(text[found.start : found.end], found.depth), found.category, False)
        for found in findings
        if not found.distinctive and _in_name(text, found)
    ]
    starts = {found.start for found in findings}
    return [
        found
        for found in with_carried(text, findings, names, policy)
        if _in_name(text, found) or _covers_any(found, starts)
    ]


def drop_masked_bounds(schema: Any) -> None:
    """A bound must be a number, so one that became a pseudonym has to go."""
    for part in _subschemas(schema):
        for name in _BOUNDS:
            if type(part.get(name)) is str:
                del part[name]


def _subschemas(schema: Any) -> Iterator[Json]:
    if type(schema) is list:
        for part in schema:
            yield from _subschemas(part)
    elif type(schema) is dict:
        yield schema
        for name, part in schema.items():
            if name == "properties" and type(part) is dict:
                yield from _subschemas(list(part.values()))
            elif name not in _INSTANCES:
                yield from _subschemas(part)


def _string_around(text: str, found: Finding) -> str:
    """The JSON string that holds `found`. Empty for a number, or a string too long for a name."""
    start = text.rfind('"', max(found.start - _MAX_NAME, 0), found.start)
    end = text.find('"', found.end, found.end + _MAX_NAME)
    return "" if found.number or min(start, end) < 0 else text[start + 1 : end]


def _in_name(text: str, found: Finding) -> bool:
    string = _string_around(text, found)
    return bool(string) and " " not in string and string not in _VOCABULARY


def _covers_any(found: Finding, offsets: set[int]) -> bool:
    return not offsets.isdisjoint(range(found.start, found.end))


def may_constrain(schema_text: str) -> bool:
    return '"format"' in schema_text or '"pattern"' in schema_text or 'Length"' in schema_text


def _fits(value: str, checks: Iterable[Callable[[str], bool]]) -> bool:
    """A model that saw a number with spaces in it might have written it without."""
    return any(all(c(form) for c in checks) for form in (value, _SEPARATORS.sub("", value)))


@lru_cache(maxsize=1024)
def _check(name: str, constraint: str | int) -> Callable[[str], bool]:
    import jsonschema_rs  # only calls with both pseudonyms and constraints need it

    try:
        return jsonschema_rs.validator_for({name: constraint}, validate_formats=True).is_valid
    except ValueError:
        return lambda _: True
