"""Settings that come from environment variables."""

import os
import tomllib
from typing import Any

from msgspec import inspect

from nymgate.config.errors import ConfigError
from nymgate.config.schema import SCHEMA, category_pattern, child_of, sections_with
from nymgate.config.settings import Settings
from nymgate.providers.flavours import FLAVOURS

_PREFIX = "NYMGATE_"


def providers_in_environment() -> dict[str, Any]:
    # Never OPENAI_BASE_URL or its like: in a user's shell those point at the gateway itself.
    return {
        kind: {"kind": kind, "keys": [f"env:{flavour.key_variable}"]}
        for kind, flavour in FLAVOURS.items()
        if flavour.base_url and flavour.has_key_in_environment()
    }


def apply_environment(tree: dict[str, Any]) -> dict[tuple[str, ...], str]:
    """Returns the variable that set each path."""
    applied = {}
    for name, text in sorted(os.environ.items()):
        if not name.startswith(_PREFIX):
            continue
        words = name.removeprefix(_PREFIX).split("__")
        # NYMGATE_ADMIN_KEY, and whatever else a user keeps under the prefix, are not settings.
        if len(words) > 1 or words[0].lower() in Settings.__struct_fields__:
            applied[_set(tree, name, words, text)] = name
        else:
            _refuse_misspelt(name, text)
    return applied


def _set(tree: dict[str, Any], name: str, words: list[str], text: str) -> tuple[str, ...]:
    """Returns the path that it has set."""
    table, schema, path = tree, SCHEMA, []
    for word in words[:-1]:
        key = _key_for(word, table, schema)
        table, schema = table.setdefault(key, {}), child_of(schema, key)
        path.append(key)
        if not isinstance(table, dict):
            raise ConfigError(name, f"{'.'.join(path)} is not a table.")
    key = _key_for(words[-1], table, schema)
    table[key] = _parsed(text, child_of(schema, key))
    return (*path, key)


def _refuse_misspelt(name: str, text: str) -> None:
    """NYMGATE_REDACTION_PROFILE=strict, if ignored, would leave the operator believing in it."""
    section, _, key = name.removeprefix(_PREFIX).partition("_")
    # Kubernetes sets NYMGATE_SERVER_PORT to such an address for a service named nymgate-server.
    if section.lower() in sections_with(key.lower()) and not text.startswith("tcp://"):
        raise ConfigError(name, f"a section takes two underscores: {_PREFIX}{section}__{key}.")


def _key_for(word: str, table: dict[str, Any], schema: inspect.Type) -> str:
    for key in table:
        if key.upper().replace("-", "_") == word.upper():
            return key
    return word.upper() if category_pattern(schema) else word.lower()


def _parsed(text: str, schema: inspect.Type) -> Any:
    if isinstance(schema, inspect.StrType | inspect.LiteralType):
        return text
    try:
        spelled = text.lower() if isinstance(schema, inspect.BoolType) else text
        return tomllib.loads(f"value = {spelled}")["value"]
    except tomllib.TOMLDecodeError:
        is_list = isinstance(schema, inspect.ListType)
        return [item.strip() for item in text.split(",") if item.strip()] if is_list else text
