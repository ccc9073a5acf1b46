"""Finds any number of terms in one pass, on word boundaries, whatever their case or width."""

import re
import unicodedata
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick, Implementation

from nymgate_middleware.redaction.folding import CASELESS

# Thai, Lao, Myanmar, Khmer, Chinese, Japanese and Korean run words together or attach endings.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff]")


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        # The terms' places in the list, by folded spelling.
        places: dict[str, int] = {}
        for place, term in enumerate(terms):
            if folded := CASELESS.fold(term).strip():
                places.setdefault(folded, place)
        self._places = list(places.values())
        self._automaton = AhoCorasick(
            places, store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    def find(self, text: str, *, in_json: bool = False) -> list[tuple[int, int, int]]:
        """Each (term's place in the list, start, end), overlapping ones included.

        With `in_json`, a term also counts right after what may be an escape, as in `\\nAna`.
        """
        folded = CASELESS.fold(text)
        if not (hits := self._automaton.find_matches_as_indexes(folded, True)):
            return hits
        hits = [
            (self._places[index], start, end)
            for index, start, end in hits
            if _is_boundary(folded, start)
            or (in_json and "\\" in folded[max(start - 6, 0) : start])
            if _is_boundary(folded, end)
        ]
        return CASELESS.unfold(text, hits)


def _is_boundary(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1] if at else ""
    if len(pair) < 2:
        return True
    if pair.isascii():
        return not pair.isalnum()
    if not all(c.isalnum() or unicodedata.combining(c) for c in pair):
        return True
    return _UNSPACED.search(pair) is not None
