"""Checks a parsed request body against a type."""

import re
from typing import TypeVar

import msgspec

from nymgate_middleware.errors import GatewayError

T = TypeVar("T")

_PLACE = re.compile(r"at `\$\.([^`]+)`|field `([^`]+)`")


def validated(body: object, expected: type[T], *, strict: bool = True) -> T:
    try:
        return msgspec.convert(body, expected, strict=strict)
    except msgspec.ValidationError as error:
        places = [path or field for path, field in _PLACE.findall(str(error))]
        param = ".".join(reversed(places)) or None
        raise GatewayError("invalid_request", f"{error}.", param=param) from None
