"""Payment card numbers."""

import re
from collections.abc import Iterator

from presidio_analyzer.predefined_recognizers import CreditCardRecognizer

from nymgate_sidecar.rules.labels import OTHER, label_before
from nymgate_sidecar.spans import Span

# Presidio's own pattern lacks the 2-series and 19 digits, so only its checksum is used.
_RECOGNIZER = CreditCardRecognizer()
_SHAPE = re.compile(
    r"""(?<![A-Za-z0-9])(?<![0-9]\.)(?:
        \d{12,19}
      | \d{4}([ .-]|\ -\ |\ \ )(?: \d{6}\1\d{4,5} | \d{4}\1\d{4}(?:\1\d{1,4})?(?P<tail>\1\d{3})? )
    )(?![A-Za-z0-9]|\.(?!0\b)\d)""",
    re.ASCII | re.VERBOSE,
)
_COMMON_ISSUER = re.compile(r"(?:4\d|5[1-5]|6[0245]|2[2-7]|35)\d{14}|3[47]\d{13}")
_RARE_ISSUER = re.compile(
    r"""4\d{12} | (?:[46]\d|35)\d{14,17} | 3[0689]\d{12} | (?:1800|2131)\d{11} | (?:5\d|8[12])\d{14}
    | (?:5018|5020|5038|5893|6304|6759|676[1-3]|0604)\d{8,15}""",
    re.VERBOSE,
)
# The rest of a UUID or of a longer code.
_CODE_BEFORE = re.compile(r"(?<=[0-9a-fA-F]{4}-)")
_HEX_TABLE = re.compile(r"(?:\b[0-9A-F]{4}\s){7}")


def find(text: str, start: int, end: int) -> Iterator[Span]:
    """Cards within one run of digits."""
    while end - start >= 12 and (match := _SHAPE.search(text, start, end + 3)):
        start = match.start() + 1
        in_code = _CODE_BEFORE.match(text, match.start()) and len(match[0]) not in (15, 16)
        if in_code or _in_hex_table(text, match):
            continue
        # What follows sixteen digits may be the rest of the number, or its expiry or security code.
        ends = [match.end(), match.start("tail")] if match["tail"] else [match.end()]
        for card_end in ends:
            if _is_card(text, match.start(), card_end, last_try=card_end == ends[-1]):
                yield Span(match.start(), card_end, "CARD")
                start = card_end
                break


def _in_hex_table(text: str, match: re.Match[str]) -> bool:
    table = _HEX_TABLE.search(text, max(0, match.start() - 16), match.end() + 16)
    return table is not None and table[0].isupper()


def _is_card(text: str, start: int, end: int, *, last_try: bool) -> bool:
    digits = re.sub(r"\D", "", text[start:end])
    if digits.startswith("00"):
        return False
    common = _COMMON_ISSUER.fullmatch(digits)
    if not _RECOGNIZER.validate_result(digits):
        # A mistyped number gives away nearly all of the real one.
        return last_try and len(digits) >= 15 and label_before(text, start) == "CARD"
    if common:
        return True
    label = label_before(text, start)
    return label == "CARD" or (label != OTHER and bool(_RARE_ISSUER.fullmatch(digits)))
