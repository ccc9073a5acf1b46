"""Reads the settings: the environment beats the file, and the file beats the defaults."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from nymgate.config.environment import apply_environment, providers_in_environment
from nymgate.config.errors import ConfigError
from nymgate.config.files import read_text
from nymgate.config.schema import SCHEMA, Invalid, check
from nymgate.config.settings import Settings

DEFAULT_FILE = Path("nymgate.toml")


def load_settings(path: Path | None) -> Settings:
    if path is None and DEFAULT_FILE.exists():
        path = DEFAULT_FILE
    tree = _read(path) if path else {"providers": providers_in_environment()}
    if path:
        _anchor_paths(tree, path.parent)
    variables = apply_environment(tree)
    try:
        check(tree, SCHEMA, ())
    except Invalid as invalid:
        setting = ".".join(invalid.path)
        culprits = [name for at, name in variables.items() if _overlap(at, invalid.path)]
        raise ConfigError(" or ".join([setting, *culprits[:1]]), invalid.problem) from None
    return msgspec.convert(tree, Settings)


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


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return one[: len(other)] == other[: len(one)]
