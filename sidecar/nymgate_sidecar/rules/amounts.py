"""Sums of money: a number beside a currency, or after a word such as "salary"."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules.labels import label_before
from nymgate_sidecar.spans import Span

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|BRL|MXN|ARS|INR|SEK|NOK|DKK|PLN|CZK|ZAR|SGD|HKD"
_NUMBER = re.compile(
    r"\d(?<![\d.,]\d)(?:\d{0,2}(?:[,.' ]\d{2,3}(?=[,.' ]\d{3}))*+[,.' ]\d{3}(?!\d)|\d*+)"
    r"(?:[.,](?:\d{1,2}(?!\d)|-))?"
    r"(?P<scale> ?(?i:k|m|bn|mn|mio\.?|mrd\.?|thousand|mil|mil[ljh][a-zõ]+|billions?)\b)?"
)
_CURRENCY_BEFORE = re.compile(rf"(?:(?:\b(?:US|R|A|C|CA|AU|MX))?[$€£¥₹]|\b(?:{_CODES})) ?-?$")
_CURRENCY_AFTER = re.compile(
    rf" ?(?:de |d'|di )?(?:[€£¥₹]|\$(?![\w{{(])|(?i:{_CODES}|euros?|dollars?|dólares|dollari"
    r"|pounds|pfund|francs?|franken|reais|pesos|yen|rupees|bucks|quid)\b)"
)
# $1 in a shell script, a query or a replacement.
_PRICE_IN_PROSE = re.compile(r"(?<=[a-z]{2} )\$\d(?: [a-z]{2}|[.,!?](?: [A-Za-z]|$))")
_JOINED = re.compile(r"""(?:[:=]|\b(?:is|of|was|ist|est|es|de|è|é|van))["' ]{0,3}-?$""")
_CONTINUES = re.compile(r"[\w%]|[-/:.]\d| %")


def find(text: str) -> Iterator[Span]:
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        near = max(0, start - 8)
        if currency := _CURRENCY_BEFORE.search(text, near, start):
            start = currency.start()
            if currency[0] == "$" and end - start == 2 and not _PRICE_IN_PROSE.match(text, start):
                continue
        elif text[start - 1 : start].isalnum():
            continue
        elif currency := _CURRENCY_AFTER.match(text, end):
            end = currency.end()
        elif (
            end - start < 2
            or not _JOINED.search(text, near, start)
            or _CONTINUES.match(text, end)
            or label_before(text, start) != "AMOUNT"
        ):
            continue
        yield Span(start, end, "AMOUNT", end - start > (3 if currency else 5))
