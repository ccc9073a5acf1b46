"""Fills the templates in `templates/`: `{a|b}` is a choice, `<slot>` a value, `\\n` a new line."""

import re
from functools import cache

from training.examples import PLAIN, Example
from training.people import LOCALES
from training.values import TEMPLATES, Values

_INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")


@cache
def _templates(name: str) -> list[str]:
    lines = (TEMPLATES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").replace("\\t", "\t") for line in lines]


def fill(template: str, values: Values, language: str) -> Example:
    while _INNERMOST_CHOICE.search(template):
        template = _INNERMOST_CHOICE.sub(lambda m: values.rng.choice(m[1].split("|")), template)
    parts = re.split(r"<([A-Za-z]+)>", template)
    return [
        values.fill(part, language) if index % 2 else (part, PLAIN)
        for index, part in enumerate(parts)
        if part
    ]


def sentence(values: Values, name: str) -> Example:
    language = name if name in LOCALES else "en"
    return fill(values.rng.choice(_templates(name)), values, language)
