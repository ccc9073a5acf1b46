"""Builds the instance's redaction policy, reading the term files that it names."""

from pathlib import Path

import msgspec

from nymgate.config.errors import ConfigError
from nymgate.config.files import read_text
from nymgate.config.settings import RedactionSettings
from nymgate_middleware.redaction.policy import Policy, PolicyError
from nymgate_middleware.redaction.settings import InstanceRedaction


def load_policy(settings: RedactionSettings) -> Policy:
    fields = {name: getattr(settings, name) for name in InstanceRedaction.__struct_fields__}
    with_files = msgspec.structs.replace(
        InstanceRedaction(**fields),
        allow=settings.allow + _terms(settings.allow_files, "allow_files"),
        deny=denied_terms(settings),
    )
    try:
        return Policy(with_files)
    except PolicyError as error:
        raise ConfigError(error.setting, error.problem) from None


def denied_terms(settings: RedactionSettings) -> dict[str, list[str]]:
    return settings.deny | {
        category: settings.deny.get(category, []) + _terms(paths, f"deny_files.{category}")
        for category, paths in settings.deny_files.items()
    }


def _terms(paths: list[str], setting: str) -> list[str]:
    texts = [read_text(Path(path), f"redaction.{setting}") for path in paths]
    for path, text in zip(paths, texts, strict=True):
        if not text.strip():
            # As a failed export leaves it. The terms that it should hold would go out unmasked.
            raise ConfigError(f"redaction.{setting}", f"{path} is empty. Fill it, or leave it out.")
    lines = (" ".join(line.split()) for text in texts for line in text.splitlines())
    return [_unquoted(line) for line in lines if line]


def _unquoted(term: str) -> str:
    """A spreadsheet that saves one column as CSV quotes the cells that hold a comma."""
    return term[1:-1].replace('""', '"') if len(term) > 2 and term[0] == term[-1] == '"' else term
