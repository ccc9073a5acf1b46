"""Reads a file that a setting names."""

from pathlib import Path

from nymgate.config.errors import ConfigError


def read_text(path: Path, setting: str) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ConfigError(setting, f"cannot read {path}: {error.strerror}.") from None
    if "\ufffd" in text or "\0" in text:
        raise ConfigError(setting, f"{path} is not UTF-8. Save it as UTF-8.")
    return text
