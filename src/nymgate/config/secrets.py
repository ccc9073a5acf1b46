"""Secrets, which the configuration only ever refers to."""

import os
import secrets
from pathlib import Path

from nymgate.config.errors import ConfigError
from nymgate.config.files import read_text

MIN_LENGTH = 16
SECRET_FILE = "secret"


def dereference(reference: str, setting: str) -> str:
    scheme, _, name = reference.partition(":")
    if scheme == "env" and name:
        value, source = os.environ.get(name, "").strip(), f"the variable {name}"
    elif scheme == "file" and name:
        value, source = read_text(Path(name).expanduser(), setting).strip(), f"the file {name}"
    else:
        # What stands there may be the secret itself, so it is not repeated.
        raise ConfigError(setting, "must be a reference, `env:NAME` or `file:PATH`, not a value.")
    if not value:
        raise ConfigError(setting, f"{source} is unset or empty.")
    if not (value.isascii() and value.isprintable()):
        raise ConfigError(setting, f"{source} must hold one line of plain ASCII.")
    return value


def admin_key() -> str | None:
    return _long_variable("NYMGATE_ADMIN_KEY")


def instance_secret(data_dir: Path, *, create: bool) -> bytes | None:
    if secret := _long_variable("NYMGATE_SECRET"):
        return secret.encode()
    path = data_dir / SECRET_FILE
    if not path.exists():
        if not create:
            return None
        write_secret(data_dir, secrets.token_urlsafe(32).encode())
    if not (secret := read_text(path, "NYMGATE_SECRET").strip()):
        raise ConfigError("NYMGATE_SECRET", f"the file {path} is empty.")
    return secret.encode()


def write_secret(data_dir: Path, secret: bytes) -> None:
    flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY
    with open(os.open(data_dir / SECRET_FILE, flags, 0o600), "wb") as file:
        file.write(secret + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _long_variable(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    if value and len(value) < MIN_LENGTH:
        raise ConfigError(name, f"must have at least {MIN_LENGTH} characters.")
    return value or None
