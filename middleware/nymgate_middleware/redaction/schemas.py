"""Relaxes the constraints of a schema that would keep a model from writing a pseudonym."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from nymgate_middleware.redaction.vault import Entry

_CONSTRAINTS = ("format", "pattern", "minLength", "maxLength")
# Their contents are instances, not schemas.
_INSTANCES = ("const", "default", "enum", "examples")
# Values of one category look alike, so a few speak for thousands.
_SAMPLE = 20
_SEPARATORS = re.compile(r"[ ().-]")


class Relaxer:
    def __init__(self, entries: Iterable[Entry]) -> None:
        seen: Counter[str] = Counter()
        self._entries = []
        for entry in entries:
            seen[entry.category] += 1
            if seen[entry.category] <= _SAMPLE:
                self._entries.append(entry)

    def relax(self, schema: Any) -> None:
        """Remove each constraint that admits a value and rejects its pseudonym."""
        if type(schema) is list:
            for part in schema:
                self.relax(part)
        if type(schema) is not dict:
            return
        given = [(k, schema[k]) for k in _CONSTRAINTS if type(schema.get(k)) in (str, int)]
        checks = {name: _check(name, value) for name, value in given}
        in_the_way = {
            name
            for entry in (self._entries if checks else ())
            if _fits(entry.value, checks.values())
            for name, check in checks.items()
            if not check(entry.pseudonym)
        }
        for name in in_the_way:
            del schema[name]
        for name, part in schema.items():
            if name == "properties" and type(part) is dict:
                self.relax(list(part.values()))
            elif name not in _INSTANCES:
                self.relax(part)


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
