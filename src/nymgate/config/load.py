"""Reads the settings: the environment beats the file, and the file beats the defaults."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.files import read_text
from nymgate.config.settings import Settings
from nymgate.providers.flavours import FLAVOURS

DEFAULT_FILE = Path("nymgate.toml")
_PREFIX = "NYMGATE_"
_SCHEMA = inspect.type_info(Settings)


def load_settings(path: Path | None) -> Settings:
    if path is None and DEFAULT_FILE.exists():
        path = DEFAULT_FILE
    tree = _read(path) if path else {"providers": _providers_in_environment()}
    if path:
        _anchor_paths(tree, path.parent)
    variables = _apply_environment(tree)
    try:
        _check(tree, _SCHEMA, ())
    except _Invalid as invalid:
        setting = ".".join(invalid.path)
        culprits = [name for at, name in variables.items() if _overlap(at, invalid.path)]
        raise ConfigError(" or ".join([setting, *culprits[:1]]), invalid.problem) from None
    return msgspec.convert(tree, Settings)


class _Invalid(Exception):
    def __init__(self, path: tuple[str, ...], problem: str) -> None:
        self.path = path
        self.problem = problem


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, "--config"))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(str(path), f"this is not valid TOML: {error}.") from None


def _anchor_paths(tree: dict[str, Any], folder: Path) -> None:
    """Make the term files that a configuration file names relative to that file."""

    def anchored(names: Any) -> Any:
        if isinstance(names, dict):
            return {category: anchored(listed) for category, listed in names.items()}
        if isinstance(names, list):
            return [str(folder / name) if isinstance(name, str) else name for name in names]
        return names

    if isinstance(redaction := tree.get("redaction"), dict):
        for setting in {"allow_files", "deny_files"} & redaction.keys():
            redaction[setting] = anchored(redaction[setting])


def _providers_in_environment() -> dict[str, Any]:
    # Never OPENAI_BASE_URL or its like: in a user's shell those point at the gateway itself.
    return {
        kind: {"kind": kind, "keys": [f"env:{flavour.key_variable}"]}
        for kind, flavour in FLAVOURS.items()
        if flavour.base_url and os.environ.get(flavour.key_variable or "", "").strip()
        # The same goes for a key that is one of ours.
        if not os.environ[flavour.key_variable or ""].startswith(("ng-", "nga-"))
    }


def _apply_environment(tree: dict[str, Any]) -> dict[tuple[str, ...], str]:
    """Returns the variable that set each path."""
    applied = {}
    for name, text in sorted(os.environ.items()):
        words = name.removeprefix(_PREFIX).split("__")
        # NYMGATE_ADMIN_KEY, and whatever else a user keeps under the prefix, are not settings.
        is_setting = len(words) > 1 or words[0].lower() in Settings.__struct_fields__
        if not name.startswith(_PREFIX):
            continue
        if not is_setting:
            _refuse_misspelt(name, text)
            continue
        node, schema, path = tree, _SCHEMA, tuple[str, ...]()
        for remaining, word in zip(range(len(words) - 1, -1, -1), words, strict=True):
            key = _key_for(word, node, schema)
            schema, path = _child(schema, key), (*path, key)
            if not remaining:
                node[key] = _parsed(text, schema)
            elif not isinstance(node := node.setdefault(key, {}), dict):
                raise ConfigError(name, f"{'.'.join(path)} is not a table.")
        applied[path] = name
    return applied


def _refuse_misspelt(name: str, text: str) -> None:
    """NYMGATE_REDACTION_PROFILE=strict, if ignored, would leave the operator believing in it."""
    section, _, key = name.removeprefix(_PREFIX).partition("_")
    # Kubernetes sets NYMGATE_SERVER_PORT to such an address for a service named nymgate-server.
    if section.lower() in _sections_with(key.lower()) and not text.startswith("tcp://"):
        raise ConfigError(name, f"a section takes two underscores: {_PREFIX}{section}__{key}.")


def _sections_with(key: str) -> list[str]:
    sections = ((name, _child(_SCHEMA, name)) for name in Settings.__struct_fields__)
    return [
        name
        for name, section in sections
        if isinstance(section, inspect.StructType) and key in section.cls.__struct_fields__
    ]


def _key_for(word: str, table: dict[str, Any], schema: inspect.Type) -> str:
    for key in table:
        if key.upper().replace("-", "_") == word.upper():
            return key
    return word.upper() if _category_pattern(schema) else word.lower()


def _category_pattern(schema: inspect.Type) -> str | None:
    """Categories are the only keys with a pattern."""
    if isinstance(schema, inspect.DictType) and isinstance(schema.key_type, inspect.StrType):
        return schema.key_type.pattern
    return None


def _parsed(text: str, schema: inspect.Type) -> Any:
    if isinstance(schema, inspect.StrType | inspect.LiteralType):
        return text
    try:
        spelled = text.lower() if isinstance(schema, inspect.BoolType) else text
        return tomllib.loads(f"value = {spelled}")["value"]
    except tomllib.TOMLDecodeError:
        is_list = isinstance(schema, inspect.ListType)
        return [item.strip() for item in text.split(",") if item.strip()] if is_list else text


def _child(schema: inspect.Type, key: str) -> inspect.Type:
    child: inspect.Type = inspect.AnyType()
    if isinstance(schema, inspect.DictType):
        child = schema.value_type
    elif isinstance(schema, inspect.StructType):
        child = next((field.type for field in schema.fields if field.name == key), child)
    if isinstance(child, inspect.UnionType):
        return next(option for option in child.types if not isinstance(option, inspect.NoneType))
    return child


def _check(node: Any, schema: inspect.Type, path: tuple[str, ...]) -> None:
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
            homes = [] if path else [f"[{section}]" for section in _sections_with(key)]
            hint = f"Put it under {' or '.join(homes)}." if homes else suggestion(key, names)
            raise _Invalid((*path, key), f"there is no such setting. {hint}")
        if (pattern := _category_pattern(schema)) and not re.match(pattern, key):
            raise _Invalid((*path, key), "a category is in capitals, such as CARD or STAFF_ID.")
        child = _child(schema, key)
        if isinstance(child, inspect.LiteralType) and value not in child.values:
            choices = [str(choice) for choice in child.values]
            raise _Invalid((*path, key), f"must be one of {', '.join(choices)}.")
        _check(value, child, (*path, key))
    if isinstance(schema, inspect.StructType):
        try:
            msgspec.convert(node, schema.cls)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `")
            field = place.rpartition("$")[2].strip(".`").partition("[")[0]
            raise _Invalid((*path, field) if field else path, f"{problem}.") from None


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return one[: len(other)] == other[: len(one)]
