"""Plants names in the text of languages that we do not cover.

The networks know few of those words, so capitals are the only sign of a name. Planting one where
there are none would teach them to mask whole sentences.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from training import gazetteers
from training.examples import PLAIN, Example
from training.values import Values

_GAP = re.compile(r"(?<=([^\W\d_]{2})) |(?<=([^\W\d_]{2}),) ")


def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


@cache
def _locales_by_script() -> dict[str, list[str]]:
    given, locales = gazetteers.given_names(), defaultdict(list)
    for locale in sorted(given.keys() & gazetteers.surnames().keys()):
        if (initial := given[locale][0][0]).isupper():
            locales[_script(initial)].append(locale)
    return locales


def with_name(example: Example, values: Values) -> Example:
    """The name is in the script of the word before it."""
    rng, (text, label), rest = values.rng, example[0], example[1:]
    gaps = list(_GAP.finditer(text)) if label == PLAIN else []
    if not gaps:
        return example
    gap = rng.choice(gaps)
    if not (locales := _locales_by_script().get(_script((gap[1] or gap[2])[-1]))):
        return example
    locale = rng.choice(locales)
    name = [rng.choice(gazetteers.given_names()[locale]), rng.choice(gazetteers.surnames()[locale])]
    value = " ".join(name).title() if rng.random() < 0.9 else rng.choice(name).title()
    before = "" if rng.random() < 0.15 else text[: gap.end()]
    return [(before, PLAIN), (value, "PERSON"), (text[gap.start() :], PLAIN), *rest]
