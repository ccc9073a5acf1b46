"""Findings that are more often something else than a name, and so need stronger evidence."""

import math
import re

from nymgate_sidecar.model import FOLDER
from nymgate_sidecar.model.lexicon import shipped_lexicon

_NEVER = math.inf
_PRODUCTS = frozenset((FOLDER / "products.txt").read_text(encoding="utf-8").lower().split())
# Levels of the lexicon's traits.
_GIVEN_NAME_LEVEL, _PLACE_LEVEL, _COMMON_LEVEL, _KNOWN_LEVEL = 11, 9, 8, 6
# An agent's prompt names its model dozens of times, and in every place where a person might stand.
_ASSISTANT = re.compile(r"(?i)claude([ ._-]+(?:code|sonnet|opus|haiku|instant|desktop|ai|md))*")
# Chinese, Japanese and Thai have no spaces, so a whole clause arrives as one word.
_UNSPACED_CLAUSE = re.compile(r"[\u3040-\u9fff]{7,}|[\u0e00-\u0e7f]{20,}")
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_NEARBY = 150
_CONTRACTION = re.compile(r"['’]t\b")
# One letter, a number, camelCase, laughter, or a long compound.
_ODD_SPELLING = re.compile(r".|\d+|[a-z]{2,}(?:[A-Z][a-z]+)+|\w*?(?i:(\w\w)\1\1)\w*|\w{18,}")
_CODE_BEFORE = re.compile(r"(?<=[_`$\\@#=])|(?<=[@#] )|(?<=[\w)][.|/])")
_CODE_AFTER = re.compile(r"[_`(\[=]|[.|][a-z]")


def doubt_about(text: str, start: int, end: int, category: str) -> float:
    """The probability that the finding from `start` to `end` has to pass."""
    value = text[start:end]
    if assistant := _ASSISTANT.fullmatch(value):
        return _NEVER if assistant[1] else 0.97
    if _UNSPACED_CLAUSE.fullmatch(value) or _CONTRACTION.match(text, end):
        return _NEVER
    if _ODD_SPELLING.fullmatch(value):
        return 0.9
    traits = shipped_lexicon().traits(value)
    is_place = traits["place"] >= max(traits["given_name"], traits["surname"], _PLACE_LEVEL)
    if is_place and category == "PERSON" and traits["english_frequency"] >= _KNOWN_LEVEL:
        return 0.5
    if value.lower() in _PRODUCTS:
        if traits["given_name"] >= _GIVEN_NAME_LEVEL:
            return 0.3
        nearby = _CAPITALISED.findall(text, max(start - _NEARBY, 0), end + _NEARBY)
        among_programs = len(_PRODUCTS.intersection(map(str.lower, nearby))) > 1
        return _NEVER if value == text else 0.99 if among_programs else 0.7
    if " " in value:
        return 0
    if value == text or (value.islower() and text[start - 1 : end + 1] == f'"{value}"'):
        # Most often a key or an enum's value, where a pseudonym would break a schema.
        return 0.97 if value.islower() and shipped_lexicon().is_ordinary(value) else 0.2
    if _CODE_BEFORE.match(text, start) or _CODE_AFTER.match(text, end):
        return 0.3
    if shipped_lexicon().is_plain(value, _COMMON_LEVEL):
        return 0.1 if value.istitle() else 0.3
    return 0
