"""Dates of birth: any date, after a word for birth."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules.labels import label_before
from nymgate_sidecar.spans import Span

_MONTH = (
    r"(?:jan|jän|ene|gen|feb|fév|fev|mar|mär|maa|mrt|apr|avr|abr|may|mai|mag|mei|jun|jui|giu|jul"
    r"|lug|aug|aoû|aou|ago|sep|set|oct|okt|ott|out|nov|dec|dez|déc|dic)[a-zà-ÿ]{0,7}\.?"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th|er|º|°|\.)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"""(?<!\w)(?:
        {_YEAR}[-/.][01]?\d[-/.][0-3]?\d
      | [0-3]?\d[-/.\ ]\ ?[0-3]?\d[-/.\ ]\ ?(?:{_YEAR}|\d\d)
      | {_DAY}[\ -]?(?:of\ |de\ )?{_MONTH}(?:,?[\ -]?(?:del?\ )?{_YEAR}|-\d\d)?
      | {_MONTH}\ (?:(?:de\ )?{_YEAR}|(?:the\ )?{_DAY}(?:,?\ {_YEAR})?)
      | {_YEAR}(?:[01]\d[0-3]\d)?
    )(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_HINT = re.compile(r"born|birth|dob|bday|o\.b|geb|né|nai|nac|nas|nat|iver|mple|verjaar")


def find(text: str) -> Iterator[Span]:
    if _HINT.search(text.lower()):
        for match in _DATE.finditer(text):
            if label_before(text, match.start()) == "BIRTHDATE":
                end = match.start() + len(match[0].rstrip("."))
                yield Span(match.start(), end, "BIRTHDATE", end - match.start() > 4)
