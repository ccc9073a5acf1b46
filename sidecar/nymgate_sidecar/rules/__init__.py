"""Values that are known by their form, their checksum or the label before them."""

from collections.abc import Callable, Iterator, Set

from nymgate_sidecar.rules import (
    amounts,
    birthdates,
    emails,
    fields,
    ibans,
    ips,
    national_ids,
    numbers,
    secrets,
    tables,
)
from nymgate_sidecar.spans import RULE_CATEGORIES, TAGGER_CATEGORIES, Span

_RULES: list[tuple[set[str], Callable[[str], Iterator[Span]]]] = [
    ({"SECRET"}, secrets.find),
    ({"EMAIL"}, emails.find),
    ({"IBAN"}, ibans.find),
    ({"GOVID"}, national_ids.find),
    ({"CARD", "PHONE"}, numbers.find),
    ({"IP"}, ips.find),
    ({"BIRTHDATE"}, birthdates.find),
    ({"AMOUNT"}, amounts.find),
    (set(TAGGER_CATEGORIES), fields.find),
    ({*RULE_CATEGORIES, *TAGGER_CATEGORIES}, tables.find),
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
