"""Texts with their expected findings marked in place: "call ⟦555-0132⟧"."""

import re

from nymgate_sidecar.spans import RULE_CATEGORIES

STRICT_RULES = frozenset(RULE_CATEGORIES)
STANDARD_RULES = STRICT_RULES - {"BIRTHDATE", "AMOUNT"}


def cases(block):
    """One case a line, with ⏎ for a line end inside one."""
    return [line.strip().replace("⏎", "\n") for line in block.strip().splitlines()]


def plain(marked):
    return re.sub("[⟦⟧]", "", marked)


def mark(text, spans):
    for span in reversed(spans):
        text = f"{text[: span.start]}⟦{text[span.start : span.end]}⟧{text[span.end :]}"
    return text
