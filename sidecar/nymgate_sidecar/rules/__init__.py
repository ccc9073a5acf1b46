"""Values that are known by their form, their checksum or the label before them."""

from collections.abc import Callable, Iterator, Set

from nymgate_sidecar.rules import (
    amounts,
    birthdates,
    credentials,
    emails,
    fields,
    ibans,
    ips,
    keys,
    national_ids,
    numbers,
)
from nymgate_sidecar.spans import Span

_RULES: list[tuple[set[str], Callable[[str], Iterator[Span]]]] = [
    ({"SECRET"}, keys.find),
    ({"SECRET"}, credentials.find),
    ({"EMAIL"}, emails.find),
    ({"IBAN"}, ibans.find),
    ({"GOVID"}, national_ids.find),
    ({"CARD", "PHONE"}, numbers.find),
    ({"IP"}, ips.find),
    ({"BIRTHDATE"}, birthdates.find),
    ({"AMOUNT"}, amounts.find),
    ({"PERSON", "ADDRESS", "LOCATION", "ORGANIZATION"}, fields.find),
]


def find(text: str, categories: Set[str]) -> list[Span]:
    """Run the rules of these categories. The spans are unsorted, and may overlap."""
    return [
        span
        for reported, rule in _RULES
        if not reported.isdisjoint(categories)
        for span in rule(text)
        if span.category in categories
    ]
