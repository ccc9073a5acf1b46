"""Checks parsed JSON against the shape that a codec declares."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.neutral import Json

Shape = TypeVar("Shape", bound=msgspec.Struct)
Positive = Annotated[int, msgspec.Meta(gt=0)]

_MISSING = re.compile(r"Object missing required field `(.+)`")
_UNKNOWN_VALUE = re.compile(r"Invalid (?:enum )?value (.+)")


def parse(
    body: Json, shape: type[Shape], *, hints: Collection[str], defaults: Mapping[str, Any]
) -> Shape:
    """Read `body` as `shape`.

    Any other top-level field must be null, one of the `hints`, or at its value in `defaults`,
    since dropping it could change the answer.
    """
    given = {name: value for name, value in body.items() if value is not None}
    for name, value in given.items():
        if name in shape.__struct_fields__ or name in hints:
            continue
        if name not in defaults or value != defaults[name]:
            raise Untranslatable(name, "it has no equivalent there, so leave it out")
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise _refusal(str(error)) from None


def parse_answer(data: Json, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise ValueError(f"The provider's answer is malformed: {error}") from None


def _refusal(message: str) -> Untranslatable:
    problem, _, place = message.partition(" - at `$.")
    field = place.removesuffix("`")
    if missing := _MISSING.fullmatch(problem):
        return Untranslatable(f"{field}.{missing[1]}".lstrip("."), "it is required, so add it")
    if unknown := _UNKNOWN_VALUE.fullmatch(problem):
        return Untranslatable(field, f"{unknown[1][:60]} has no equivalent there, so leave it out")
    return Untranslatable(field, problem[:1].lower() + problem[1:])
