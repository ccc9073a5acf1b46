"""Tells the user's own words in a turn from the material that they pasted or quoted."""

import math
import re
import unicodedata
from typing import NamedTuple

# The request stands before or after what it is about, so only this many characters of each end
# are read.
END = 400
_REQUEST_WORDS = 40
_MATERIAL_WORDS = 60

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+|\+\+|#)?|[\u3040-\u9fff]")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”')
_COURTESY = re.compile(r"\W*(?:(?:please|(?:can|could|would) you|now|bitte|por favor)\W+)*", re.I)
_LISTING = re.compile(
    r"```|\);|\) ?\{|=>|^@@ |^diff --git|\b(?:def|fn|func|function) \w+\(|^class \w+[:(]"
    r"|^(?:import \w|#include)|\bSELECT .{1,80} FROM |\w\.\w+\(",
    re.MULTILINE,
)
_NUMBER = re.compile(r"\d[\d.,]*")


class Reading(NamedTuple):
    opening: list[str]
    closing: list[str]
    material: list[str]
    # In capitals, unlike any word.
    shapes: set[str]

    def features(self) -> dict[str, float]:
        """How strongly each word and shape is present. A long part does not outweigh a short."""
        found: dict[str, float] = {}
        for words, share in ((self.opening, 1), (self.closing, 0.7), (self.material, 0.3)):
            distinct = set(words)
            for word in distinct:
                found[word] = found.get(word, 0) + share / math.sqrt(len(distinct))
        if self.opening:
            found[self.opening[0]] *= 1.5
        return found | dict.fromkeys(self.shapes, 0.5)


def read(text: str) -> Reading:
    if len(text) > 2 * END:
        text = f"{text[:END]}\n{text[-END:]}"
    lines = [line for line in _FENCED.sub("\n", text).splitlines() if line.strip()] or [""]
    first, last = lines[0], lines[-1] if len(lines) > 1 else ""
    material = [*lines[1:-1], *_QUOTED.findall(first), *_QUOTED.findall(last)]
    # After "Summarise this email:" comes material, unless it ends in a question.
    request, colon, rest = f"{first} ".partition(": ")
    if colon and len(request.split()) > 1 and not (last or first).rstrip().endswith("?"):
        first, last, material = request, "", [rest, *material, last]

    opening, closing = _own_words(first), _own_words(last)
    return Reading(
        opening[:_REQUEST_WORDS],
        (closing or opening[_REQUEST_WORDS:])[-_REQUEST_WORDS:],
        words_of(" ".join(material))[:_MATERIAL_WORDS],
        _shapes(text),
    )


def words_of(text: str) -> list[str]:
    """In lower case and without accents."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", text.lower().replace("’", "'")))
    return _WORD.findall(plain)


def _own_words(line: str) -> list[str]:
    return words_of(_COURTESY.sub("", _QUOTED.sub(" ", line), count=1))


def _shapes(text: str) -> set[str]:
    shapes = {
        "LISTING": _LISTING.search(text) is not None,
        "NUMBERS": len(_NUMBER.findall(text)) >= 3,
        "QUESTION": "?" in text,
        # By doublings, from under 8 characters to 128 and more.
        f"LENGTH_{min(len(text) // 8, 16).bit_length()}": True,
    }
    return {name for name, present in shapes.items() if present}
