"""Passwords, keys and tokens: by their own form, by where they stand, or by their name."""

from collections.abc import Iterator

from nymgate_sidecar.rules.secrets import assignments, embedded, formats, names, statements
from nymgate_sidecar.rules.values import is_distinctive
from nymgate_sidecar.spans import Span


def find(text: str) -> Iterator[Span]:
    for start, end in (*formats.find(text), *embedded.find(text), *_named(text)):
        yield Span(start, end, "SECRET", is_distinctive(text[start:end]))


def _named(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    for name in names.find(text):
        if name.start >= position and (
            value := assignments.value_of(name, text) or statements.value_of(name, text)
        ):
            position = value.end
            yield value.start, value.end
