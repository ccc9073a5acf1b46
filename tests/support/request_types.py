"""Walks an SDK's request types, and builds the smallest request that reaches each text field."""

import collections.abc
import functools
import types
import typing

from typing_extensions import is_typeddict

FILLER = "x"
SEQUENCES = (list, collections.abc.Iterable, collections.abc.Sequence)
WRAPPERS = (typing.Annotated, typing.Required, typing.NotRequired)
UNIONS = (typing.Union, types.UnionType)


def unwrap(hint):
    while typing.get_origin(hint) in WRAPPERS:
        hint = typing.get_args(hint)[0]
    return hint, typing.get_origin(hint), typing.get_args(hint)


@functools.cache
def fields(typed_dict):
    return typing.get_type_hints(typed_dict, include_extras=True)


def is_needed(name, hint):
    return name == "type" or typing.get_origin(hint) is typing.Required


def smallest(hint):
    hint, origin, arguments = unwrap(hint)
    if is_typeddict(hint):
        return {name: smallest(h) for name, h in fields(hint).items() if is_needed(name, h)}
    if origin is typing.Literal:
        return arguments[0]
    if origin in UNIONS:
        return smallest(arguments[0])
    if origin in SEQUENCES:
        return []
    return {str: FILLER, int: 1, float: 1.0, bool: False}.get(hint, {})


def plant(hint, text, seen=None, trail=()):
    """Yields (the field names on the way, a value) for each place where `text` can stand.

    A type is entered once for each field that holds it, which ends recursion and still tries, say,
    a text block both in a message and in a tool result.
    """
    seen = set() if seen is None else seen
    hint, origin, arguments = unwrap(hint)
    if hint is str:
        yield trail, text
    elif hint is object:
        yield trail, {"id": text, text: [text]}
    elif origin in UNIONS:
        for option in arguments:
            yield from plant(option, text, seen, trail)
    elif origin in SEQUENCES:
        yield from ((end, [value]) for end, value in plant(arguments[0], text, seen, trail))
    elif origin is dict:
        yield from ((end, {"k": value}) for end, value in plant(arguments[1], text, seen, trail))
        yield trail, {text: smallest(arguments[1])}
    elif is_typeddict(hint) and (hint, trail[-1:]) not in seen:
        seen.add((hint, trail[-1:]))
        for name, field in fields(hint).items():
            for end, value in plant(field, text, seen, (*trail, f"{hint.__name__}.{name}")):
                yield end, smallest(hint) | {name: value}
