"""Varies an example: other names, other casing, typing errors."""

import re

from training.examples import PLAIN, Example
from training.prose import untokenise
from training.values import Values

_SLOTS = {"ADDRESS": "address", "LOCATION": "city", "ORGANIZATION": "org"}
_PRODUCT = re.compile(
    r"(?i)(?<![a-z])(?:python|django|celery|postgres(?:ql)?|amazon|aws|kubernetes|rustc?|debian|"
    r"linux|unix|webpack|eslint|symfony|cargo|clippy|typescript|numpy|windows|git)(?![a-z])"
)
# Pronouns that a name can replace, words that lead to a name, and words that lead to an address.
_PLANTING = {
    "en": ("he|she|him", "with|for|from|to|by", "at|at|to|on|in|for|from|outside|near|of"),
    "de": ("er|ihn|ihm|man", "mit|für|von|an|bei", "in der|am|an die|vor|bei|in|aus der"),
    "fr": ("elle|lui|on", "avec|pour|de|à|chez", "au|au|à|du|devant le|pour le"),
    "es": ("él|ella|usted|uno", "con|para|de|a|por", "en|en|a|de|frente a|desde"),
    "it": ("lui|lei|egli|uno", "con|per|di|a|da", "in|in|a|di|presso|davanti a"),
    "pt": ("ele|ela|você", "com|para a|do|da|ao", "na|na|no|à|da|para|em"),
    "nl": ("hij|hem|zij|men", "met|voor|van|aan|bij", "op|aan de|in de|naar|voor|bij"),
}


def _other_value(text: str, label: str, values: Values, language: str) -> str:
    if label != "PERSON":
        return values.fill(_SLOTS[label], language)[0]
    several_words = " " in text.strip()
    weights = (88, 5, 5, 2) if several_words else (12, 42, 38, 8)
    slot = values.rng.choices(("name", "first", "last", "nick"), weights)[0]
    value = values.fill(slot, language)[0]
    return value.lower() if text.islower() else value


def swap_values(example: Example, values: Values, language: str, share: float) -> Example:
    """So that the networks learn where names stand, and not only which ones they have seen."""
    swapped = []
    for text, label in example:
        chance = share if label == "PERSON" else share / 2 if label in _SLOTS else 0
        if label == "LOCATION" and values.rng.random() < share / 10:
            text, label = values.fill(values.rng.choice(("address", "street")), language)
        elif values.rng.random() < chance:
            text = _other_value(text, label, values, language)
        swapped.append((text, label))
    return swapped


def plant_value(example: Example, values: Values, language: str) -> Example:
    """Puts a name or an address into real text, whose contexts vary far more than templates do."""
    rng = values.rng
    pronouns, before_name, before_address = _PLANTING[language]
    if rng.random() < 0.6:
        place, lead = rf"(?i)\b(?:{pronouns})\b(?!['’])", ""
        slot = rng.choice(("first", "first", "name", "last"))
    else:
        place = r"(?<=\w\w)(?= ?[,.?!](?:\s|$))"
        slot = rng.choice(("address", "street", "street", "first", "name"))
        leads = before_name if slot in ("first", "name") else before_address
        lead = f" {rng.choice(leads.split('|'))} "
    sites = [
        (index, match)
        for index, (text, label) in enumerate(example)
        if label == PLAIN
        for match in re.finditer(place, text)
    ]
    if not sites:
        return example
    index, match = rng.choice(sites)
    before, after = match.string[: match.start()] + lead, match.string[match.end() :]
    planted = [(before, PLAIN), values.fill(slot, language), (after, PLAIN)]
    return example[:index] + planted + example[index + 1 :]


def swap_products(example: Example, values: Values) -> Example:
    """Puts programs with people's names, such as Jenkins, where other programs are named."""
    product = values.fill(values.rng.choice(("product", "product", "assistant")), "en")[0]

    def swap(known: re.Match[str]) -> str:
        return product.lower() if known[0].islower() else product

    return [
        (_PRODUCT.sub(swap, text) if label == PLAIN else text, label) for text, label in example
    ]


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
    return example
