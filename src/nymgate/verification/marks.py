"""The values that are sent, and the search for them in what arrived."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from nymgate_middleware.redaction.policy import PROFILES, Policy
from nymgate_middleware.sse import parse_object

_TERMS_PER_CATEGORY = 5
_TELLING_LETTERS = 4
_TEXT_FILE = re.compile(r"data:text/[^,]*;base64,([\w+/]+=*)")


@dataclass(frozen=True)
class Mark:
    # Names it in the report, which never repeats a value of the operator's.
    label: str
    sentence: str
    # Any one of these at the provider is a leak.
    pieces: tuple[str, ...]

    def occurrences(self, texts: Sequence[str]) -> int:
        wanted = "|".join(map(re.escape, self.pieces))
        return len(re.findall(rf"(?<!\w)(?:{wanted})(?!\w)", "\n".join(texts)))


# All invented, or published for testing.
_SAMPLES = (
    Mark("PERSON", "Please write to Marta Lindqvist today.", ("Marta", "Lindqvist")),
    Mark("EMAIL", "Her email is mlq.office@corp.example.", ("mlq.office", "corp.example")),
    Mark("PHONE", "Her phone number is +1 202 555 0143.", ("555", "0143")),
    Mark("ADDRESS", "She lives at 418 Juniper Street.", ("418", "Juniper")),
    Mark("CARD", "Her card number is 4012 8888 8888 1881.", ("4012", "1881")),
    Mark("IBAN", "Her IBAN is DE89370400440532013000.", ("DE89370400440532013000",)),
    Mark("GOVID", "Her social security number is 536-90-4399.", ("536", "4399")),
    Mark("IP", "She signed in from 93.184.216.34.", ("93.184", "216.34")),
    Mark("SECRET", "DB_PASSWORD=vK7q2Zr9xT4mWp8s", ("vK7q2Zr9xT4mWp8s",)),
    Mark("ORGANIZATION", "She works for Halvorsen Logistics Ltd.", ("Halvorsen",)),
    Mark("LOCATION", "She is moving to Rotterdam next year.", ("Rotterdam",)),
    Mark("BIRTHDATE", "Her date of birth is 14 March 1987.", ("March", "1987")),
    Mark("AMOUNT", "Her salary is $84,250 a year.", ("84,250",)),
)
_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PICTURE = Mark("MEDIA", _PIXEL, (_PIXEL,))


def marks_for(policy: Policy, deny: dict[str, list[str]], values: Sequence[str]) -> list[Mark]:
    """A policy that masks nothing is held to `standard`, so that it cannot pass."""
    categories = policy.categories if policy.active else PROFILES["standard"]
    own = {
        f"{category} term {number}": term
        for category, terms in deny.items()
        for number, term in enumerate(terms[:_TERMS_PER_CATEGORY], 1)
    } | {f"--value {number}": value for number, value in enumerate(values, 1)}
    return [
        *(mark for mark in _SAMPLES if mark.label in categories),
        *(_own_mark(label, value.strip()) for label, value in own.items() if value.strip()),
    ]


def _own_mark(label: str, value: str) -> Mark:
    # The samples' ordinary words rightly arrive, in the same text as this value.
    beside = " ".join(mark.sentence for mark in _SAMPLES)
    words = [word for word in value.split() if len(word) >= _TELLING_LETTERS and word not in beside]
    return Mark(label, f"Re: {value}", (value, *words))


def texts_in(node: Any) -> Iterator[str]:
    """Every key and string, with JSON and text files inside strings decoded.

    It knows nothing of the APIs, so that it shares no blind spot with the code that it checks.
    """
    if isinstance(node, dict):
        yield from texts_in([*node, *node.values()])
    elif isinstance(node, list):
        for item in node:
            yield from texts_in(item)
    elif not isinstance(node, str):
        yield msgspec.json.encode(node).decode()
    elif inner := parse_object(node.encode()):
        yield from texts_in(inner)
    elif file := _TEXT_FILE.fullmatch(node):
        yield base64.b64decode(file[1]).decode(errors="replace")
    else:
        yield node
