"""Phone numbers: by their country code, by a national way of writing them, or by their label."""

import re
from collections.abc import Iterator

import phonenumbers

from nymgate_sidecar.rules.labels import PHONING, label_before
from nymgate_sidecar.spans import Span

_MOST_DIGITS = 15
_PART = re.compile(r"[0-9](?:(?:[^ /]|/(?![0-9-]{10}))*[0-9])?")
_NOT_DIGIT = re.compile(r"\D")
_OPENING = re.compile(r"(?:\(?\+ ?\(?|\()$")
_GLUED_BEFORE = re.compile(r"(?<=[\w$€£¥\\^])|(?<=[0-9][-.:])", re.ASCII)
# A sign, a path or a code, unless the number's own form leaves no doubt.
_ATTACHED_BEFORE = re.compile(r"(?<=[#*~])|(?<=\w[-/])|(?<=[ =(][-.])")
_UNIT_AFTER = re.compile(r" (?:[nuµm]?s|sec|seconds|bytes|[kKMG]i?B|tokens|rows|times)\b")
_GLUED_AFTER = re.compile(
    r"[\w%€]|(?!\.0\b)[.:]\d|-(?!(?i:office|fax|mobile|cell|home|work))\w", re.A
)
_EXTENSION = re.compile(r" ?(?:x|ext\.? ?|extension )\d{1,6}\b", re.IGNORECASE)
_LABEL_AFTER = re.compile(r"[ (-]{1,3}(?:office|fax|mobile|cell|home|work|phone|tel)\b(?!:)", re.I)
_HEX_GROUPS = re.compile(r"(?:[0-9a-f]{4}:? ){3}[0-9a-f]{4}|0000 0000")
_CODE_BEFORE = re.compile(r"(?<=[A-Za-z]{2}[-/])")
_PROSE_BEFORE = re.compile(
    r"\b(?:at|on|to|is|[’']s|be|or|else|via|try|use|from|under|unter|ist|oder|au|le|est|ou|al|el|es"
    r"|il|è|é|no|para|op|naar) $"
)

_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_SOMETHING_ELSE = re.compile(
    rf"""(?:\d+\ +)?{_YEAR}([-./]){_DAY}\1{_DAY}(?:\W.*)?
    | {_DAY}([-./ ]){_DAY}\2{_YEAR}(?:\W.*)?
    | {_DAY}([-./]){_DAY}\3\d\d(?:\ .*)?
    | {_YEAR}\ ?[-/]\ ?{_YEAR}
    | \+?\d+\.\d+(?:\ .*)?                      # a float
    | \d{{1,3}}(?:\.\d{{1,3}}){{3}}(?:/\d+)?    # an IP address or a version
    | \d{{5}}-\d{{4}}                           # a ZIP code
    | (?:\d\ )+\d+
    """,
    re.VERBOSE,
)
_NORTH_AMERICAN = re.compile(
    r"(?:(?:00)?1[ .-]?)?"
    r"(?:\([1-9]\d\d\)[ .-]?\d{3}[ .-]?|[1-9]\d\d[/-]\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}"
)
_COUNTRY_CODE = re.compile(r"\(?00(?=[1-9])|\((?=[1-9]\d\d\))")
_TRUNK_PREFIXED = re.compile(r"\(?0[1-9]\d{0,4}(?:\W{1,3}\d{2,9}){1,5}")
# National forms that other numbers share, so the numbering plan has the last word.
_NATIONAL = [
    (re.compile(shape), regions.split())
    for shape, regions in {
        r"(?:1[ -])?[2-9]\d\d[ -]\d{3}[ -]?\d{4}": "US IT MX",
        r"[6-9]\d\d([ .-])\d\d\1\d\d\1\d\d|[89]\d([ .-])\d{3}\2\d\d\2\d\d": "ES",
        r"[26-9]\d\d([ -])\d{3}\1(?!000)\d{3}|[29]\d \d{3} \d{4}": "ES PT",
        r"3\d\d[ /-]\d{6,7}|3\d\d \d\d \d\d \d{3}|3\d\d \d{4} \d{3}": "IT",
        r"(?:\(\d\d\) ?|\d\d )(?:9 ?)?\d{4}[ -]?\d{4}": "BR MX AR",
        r"0[67]\d{8}|07\d{9}|01[567]\d{8,9}|04\d{8}": "FR NL GB DE BE AU",
    }.items()
]
_GROUPED = re.compile(r"\(\d{2,4}\) ?\d{3,4}[ -]\d{3,4}|\d{2,4}([ -])\d{2,4}(?:\1\d{2,4}){1,3}")
_THOUSANDS = re.compile(r"\d{1,3}(?: \d{3})+")
_LOCAL = re.compile(r"[2-9]\d\d-\d\d(?!00)\d\d")


def find(text: str, start: int, end: int) -> Iterator[Span]:
    """Phone numbers within one run of digits, where spaces may also part one from the next."""
    parts = [part.span() for part in _PART.finditer(text, start, end)]
    if _is_table_of_figures(text, start, end):
        return
    first = 0
    while first < len(parts):
        start = parts[first][0]
        if opening := _OPENING.search(text, max(0, start - 3), start):
            start = opening.start()
        found = _longest(text, start, parts[first : first + 8], whole=first == 0)
        if found is None:
            # Within a table of figures, only a number that opens in its own way stands out.
            first += 1
            while first < len(parts) and not _stands_out(text, *parts[first]):
                first += 1
            continue
        yield found
        while first < len(parts) and parts[first][0] < found.end:
            first += 1


def _is_table_of_figures(text: str, start: int, end: int) -> bool:
    """A matrix or a hex dump, where some stretch will always pass for a national number."""
    run = text[start:end]
    if not run.replace(" ", "").isdigit() or "+" in text[max(0, start - 2) : start]:
        return False
    crowded = len(run) - run.count(" ") > _MOST_DIGITS or _HEX_GROUPS.search(
        text, max(0, start - 8), end + 8
    )
    return bool(crowded) and label_before(text, start) not in ("PHONE", PHONING)


def _stands_out(text: str, start: int, end: int) -> bool:
    return text[start - 1] == "(" or end - start >= 10 or (text[start] == "0" and end - start > 2)


def _longest(text: str, start: int, parts: list[tuple[int, int]], *, whole: bool) -> Span | None:
    if text[start] == "(" and ")" not in text[start : parts[-1][1]]:
        start += 1
    if _GLUED_BEFORE.match(text, start):
        return None
    fallback = None
    for _, end in reversed(parts):
        number = text[start:end]
        digits = len(_NOT_DIGIT.sub("", number))
        if digits < 7:
            break
        extension = _EXTENSION.match(text, end)
        if digits > _MOST_DIGITS + 2 or (not extension and _GLUED_AFTER.match(text, end)):
            continue
        if _SOMETHING_ELSE.fullmatch(number) and not _dotted_or_brazilian(text, start, number):
            continue
        span = Span(start, extension.end() if extension else end, "PHONE")
        if _is_certain(text, start, number, digits):
            # Numbering plans lag behind, and people mistype: a labelled number is taken whole.
            grouped = " " in number
            return fallback if fallback and grouped and fallback.end - end <= 3 else span
        alone = whole and end == parts[-1][1]
        if not fallback and _is_likely(text, start, end, digits, alone=alone):
            fallback = span
    return fallback


def _dotted_or_brazilian(text: str, start: int, number: str) -> bool:
    """Forms of floats, versions and ZIP codes that are phone numbers when labelled so."""
    form = r"\+\d{1,3}\.\d{8,}|\d\d(?:\.\d{2,3}){3}|\d{3}(?:\.\d\d){3}|0\d+\.\d{6,}|\d{5}-\d{4}"
    return bool(re.fullmatch(form, number)) and label_before(text, start) == "PHONE"


def _is_certain(text: str, start: int, number: str, digits: int) -> bool:
    if "+" in number:
        return _is_valid(number, None)
    if _NORTH_AMERICAN.fullmatch(number):
        return True
    if digits + number.startswith("(") < 9 or _ATTACHED_BEFORE.match(text, start):
        return False
    if abroad := _COUNTRY_CODE.match(number):
        known = digits > 10 and _is_valid(f"+{number[abroad.end() :]}", None)
    elif _TRUNK_PREFIXED.fullmatch(number):
        known = digits <= 13
    else:
        known = any(
            shape.fullmatch(number) and any(_is_valid(number, region) for region in regions)
            for shape, regions in _NATIONAL
        )
    return known and label_before(text, start) in ("PHONE", PHONING, None)


def _is_likely(text: str, start: int, end: int, digits: int, *, alone: bool) -> bool:
    number = text[start:end]
    if "+" in number and digits >= (11 if number[1:].isdigit() else 9):
        return not number.startswith("+0") and digits <= _MOST_DIGITS
    if _UNIT_AFTER.match(text, end) or _CODE_BEFORE.match(text, start):
        return False
    label = label_before(text, start)
    if label == "PHONE" or _LABEL_AFTER.match(text, end):
        return digits <= _MOST_DIGITS
    if label == PHONING:
        return 9 < digits <= 12 if number.isdigit() else not number.endswith(" 000")
    if label or not alone:
        return False
    in_sentence = _PROSE_BEFORE.search(text, max(0, start - 8), start) is not None
    if number.isdigit() and number.startswith("0"):
        plausible = in_sentence and 10 <= digits <= 11 and number[1] != "0"
        return plausible and any(_is_valid(number, region) for region in ("FR", "DE", "IT"))
    if number.isdigit():
        # A row of contact details, without its header.
        near = text[max(0, start - 60) : end + 60]
        return digits == 10 and "@" in near and _is_cell(text, start) and _is_valid(number, "US")
    return in_sentence and _reads_like_a_phone(number, digits)


def _is_cell(text: str, start: int) -> bool:
    return text[max(0, start - 2) : start].rstrip('" ').endswith((",", ";", "\t", "|"))


def _reads_like_a_phone(number: str, digits: int) -> bool:
    if not _GROUPED.fullmatch(number) or _THOUSANDS.fullmatch(number):
        return _LOCAL.fullmatch(number) is not None
    groups = [int(group) for group in re.findall(r"\d+", number)]
    is_series = groups == sorted(groups) and len({len(str(group)) for group in groups}) == 1
    return 8 <= digits <= 12 and not is_series


def _is_valid(number: str, region: str | None) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False
