"""The settings' types, and the check of a tree of values against them."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import inspect

from nymgate.config.errors import suggestion
from nymgate.config.settings import Settings

SCHEMA = inspect.type_info(Settings)


class Invalid(Exception):
    def __init__(self, path: tuple[str, ...], problem: str) -> None:
        self.path = path
        self.problem = problem


def check(node: Any, schema: inspect.Type, path: tuple[str, ...]) -> None:
    """Validates innermost tables first, so that an error's path has the keys that msgspec omits."""
    if not isinstance(node, dict):
        return
    names: Iterable[str] | None = None
    if isinstance(schema, inspect.StructType):
        names = [field.name for field in schema.fields]
    elif isinstance(schema, inspect.DictType) and isinstance(schema.key_type, inspect.LiteralType):
        names = [str(value) for value in schema.key_type.values]
    for key, value in node.items():
        if names is not None and key not in names:
            homes = [] if path else [f"[{section}]" for section in sections_with(key)]
            hint = f"Put it under {' or '.join(homes)}." if homes else suggestion(key, names)
            raise Invalid((*path, key), f"there is no such setting. {hint}")
        if (pattern := category_pattern(schema)) and not re.match(pattern, key):
            raise Invalid((*path, key), "a category is in capitals, such as CARD or STAFF_ID.")
        child = child_of(schema, key)
        if isinstance(child, inspect.LiteralType) and value not in child.values:
            choices = [str(choice) for choice in child.values]
            raise Invalid((*path, key), f"must be one of {', '.join(choices)}.")
        check(value, child, (*path, key))
    if isinstance(schema, inspect.StructType):
        try:
            msgspec.convert(node, schema.cls)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `")
            field = place.rpartition("$")[2].strip(".`").partition("[")[0]
            raise Invalid((*path, field) if field else path, f"{problem}.") from None


def child_of(schema: inspect.Type, key: str) -> inspect.Type:
    child: inspect.Type = inspect.AnyType()
    if isinstance(schema, inspect.DictType):
        child = schema.value_type
    elif isinstance(schema, inspect.StructType):
        child = next((field.type for field in schema.fields if field.name == key), child)
    if isinstance(child, inspect.UnionType):
        return next(option for option in child.types if not isinstance(option, inspect.NoneType))
    return child


def sections_with(key: str) -> list[str]:
    sections = ((name, child_of(SCHEMA, name)) for name in Settings.__struct_fields__)
    return [
        name
        for name, section in sections
        if isinstance(section, inspect.StructType) and key in section.cls.__struct_fields__
    ]


def category_pattern(schema: inspect.Type) -> str | None:
    """Categories are the only keys with a pattern."""
    if isinstance(schema, inspect.DictType) and isinstance(schema.key_type, inspect.StrType):
        return schema.key_type.pattern
    return None
