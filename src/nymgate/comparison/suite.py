"""Reads a suite: JSON objects one after another, or a list of them."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from nymgate.config.errors import ConfigError
from nymgate.config.files import read_text

# What may stand between cases: space, commas, comment lines and a Markdown fence.
_BETWEEN = re.compile(r"(?:[\s,]+|(?:#|//|```).*)*+")


class Case(msgspec.Struct, kw_only=True):
    prompt: str
    # Fields of a JSON answer, or texts that the answer must hold.
    expected: dict[str, Any] | list[str | int | float] | str | int | float
    id: str | int = ""
    task: str = "general"
    language: str = "unstated"
    system: str = ""
    model: str = ""

    def __post_init__(self) -> None:
        if not self.prompt.strip():
            raise ValueError("`prompt` is empty")
        wanted = self.expected if isinstance(self.expected, list | dict) else [self.expected]
        if not wanted or not all(str(text).strip() for text in wanted):
            raise ValueError("`expected` is empty, so any answer would pass")
        self.task = "_".join(self.task.lower().split())
        self.language = (
            unicodedata.normalize("NFKC", self.language).strip(" .").lower().replace("_", "-")
        )
        self.model = self.model.strip()


def read_suite(path: Path) -> list[Case]:
    cases: list[Case] = []
    for number, entry in enumerate(_entries(path), start=1):
        try:
            case = msgspec.convert(_known_fields(entry), Case)
        except ValueError as error:
            raise ConfigError(f"{path}, case {number}", f"{error}.") from None
        case.id = str(case.id).strip() or str(number)
        cases.append(case)
    if not cases:
        raise ConfigError(str(path), 'has no cases. Write one a line: {"prompt": …, "expected": …}')
    return cases


def _entries(path: Path) -> Iterator[Any]:
    text, position = read_text(path, "SUITE"), 0
    decoder = json.JSONDecoder(
        object_pairs_hook=_once_each, parse_float=_number, parse_constant=_number
    )
    try:
        while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
            value, position = decoder.raw_decode(text, gap.end())
            yield from value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            str(path), f"this is neither JSON Lines nor a JSON list: {error}."
        ) from None


def _number(written: str) -> float:
    """A data frame writes 12 as 12.0, and a missing value as NaN."""
    number = float(written)
    if not math.isfinite(number):
        raise ValueError(f"{written} is not a JSON number. Write null for a missing value")
    return int(number) if number.is_integer() else number


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"an object has `{name}` twice")
        fields[name] = value
    return fields


def _known_fields(entry: Any) -> dict[str, Any]:
    """Names are read in any case. Other fields are notes, unless they look mistyped."""
    if not isinstance(entry, dict):
        raise ValueError("must be a JSON object")
    fields = _once_each([(name.strip().lower(), value) for name, value in entry.items()])
    unset = set(Case.__struct_fields__) - fields.keys()
    for name in fields.keys() - set(Case.__struct_fields__):
        if meant := get_close_matches(name, unset, n=1, cutoff=0.65):
            raise ValueError(f"there is no field `{name}`. Write `{meant[0]}`")
    return {name: value for name, value in fields.items() if value not in (None, "")}
