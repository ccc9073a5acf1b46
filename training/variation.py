"""Varies an example: other names, other casing, typing errors, other line ends."""

import json
import re

from training.examples import PLAIN, Example
from training.prose import untokenise
from training.values import Values

_SLOTS = {"ADDRESS": "address", "LOCATION": "city", "ORGANIZATION": "org"}


def _other_value(text: str, label: str, values: Values, language: str) -> str:
    if label != "PERSON":
        return values.fill(_SLOTS[label], language)[0]
    several_words = " " in text.strip()
    weights = (90, 5, 5, 0) if several_words else (12, 42, 38, 8)
    slot = values.rng.choices(("name", "first", "last", "nick"), weights)[0]
    value = values.fill(slot, language)[0]
    return value.lower() if text.islower() else value


def swap_values(example: Example, values: Values, language: str, share: float) -> Example:
    """So that the networks learn where names stand, and not only which ones they have seen."""
    swapped = []
    for text, label in example:
        chance = share if label == "PERSON" else share / 2 if label in _SLOTS else 0
        if values.rng.random() < chance:
            text = _other_value(text, label, values, language)
        swapped.append((text, label))
    return swapped


def _mistype(text: str, values: Values) -> str:
    """A rare spelling must not be enough to make a name."""

    def slip(word: re.Match[str]) -> str:
        if values.rng.random() > 0.1:
            return word[0]
        at = values.rng.randrange(1, len(word[0]))
        head, letter, tail = word[0][:at], word[0][at], word[0][at + 1 :]
        return head + values.rng.choice(["", letter * 2, values.rng.choice("aeiou")]) + tail

    return re.sub(r"[^\W\d]{4,}", slip, text)


def vary_surface(example: Example, values: Values, tokenised: bool) -> Example:
    rng = values.rng
    if tokenised and rng.random() < 0.4:
        example = [(untokenise(text), label) for text, label in example]
    elif rng.random() < 0.04:
        example = [(re.sub(r"([,.!?:'()])", r" \1 ", text), label) for text, label in example]
    if rng.random() < 0.08:
        example = [(_mistype(text, values), label) for text, label in example]
    roll = rng.random()
    if roll < 0.27:
        return [(text.lower(), label) for text, label in example]
    if roll < 0.30:
        return [(text.upper(), label) for text, label in example]
    if roll < 0.32:
        return [(text.title(), label) for text, label in example]
    if roll < 0.40:
        case = rng.choice([str.lower, str.upper])
        return [(text if label == PLAIN else case(text), label) for text, label in example]
    if roll < 0.42:
        return [(json.dumps(text)[1:-1], label) for text, label in example]
    return example
