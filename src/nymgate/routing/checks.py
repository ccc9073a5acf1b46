"""Refuses a chain, alias, preset or provider key that cannot work, whoever gives it."""

import re
from pathlib import Path

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.settings import Settings
from nymgate.providers.flavours import ALIASES, FLAVOURS
from nymgate.routing.names import Names
from nymgate.routing.plan import BUILT_IN_PRESETS, RESERVED
from nymgate.routing.settings import Alias, OwnProvider
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import AUTO

_is_alias_name = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII).fullmatch
_is_own_variable = re.compile(r"env:PROVIDER_KEY_\w+", re.ASCII).fullmatch


def check_chain(names: Names, chain: list[str]) -> None:
    seen = set()
    for name in chain:
        if name == AUTO:
            raise GatewayError("invalid_request", "A chain cannot name `auto`.", param="chain")
        meant = name if names.defines(name) else _model(names, name, "chain").name
        if meant in seen:
            message = f"The chain names {meant} twice."
            raise GatewayError("fallback_duplicate_model", message, param="chain")
        seen.add(meant)


def check_alias(names: Names, name: str, alias: Alias) -> None:
    if name in RESERVED or names.catalogue.lists(name):
        message = f"`{name}` is a model, tier or task. To send it elsewhere, make a routing rule."
        raise GatewayError("alias_collides_with_model", message, param="name")
    if not _is_alias_name(name):
        message = "An alias has up to 64 letters, digits, dots, colons, dashes and underscores."
        raise GatewayError("invalid_request", message, param="name")
    if alias.pin:
        _model(names, alias.pin, "pin")
    for provider in alias.provider_preference:
        if provider not in names.catalogue.listings:
            message = no_provider(names, provider)
            raise GatewayError("invalid_request", message, param="provider_preference")


def check_own_keys(provider: OwnProvider, key_dir: str | None) -> None:
    """Otherwise the admin plane could have any variable or file sent to an address it chose."""
    where = f"providers.{provider.name}.keys"
    flavour = FLAVOURS.get(ALIASES.get(provider.kind, provider.kind))
    if flavour and not flavour.local and not provider.keys:
        raise ConfigError(where, 'this kind needs a key, such as ["env:PROVIDER_KEY_ACME"].')
    for reference in provider.keys:
        if not (_is_own_variable(reference) or (key_dir and _is_file_in(reference, key_dir))):
            raise ConfigError(
                where,
                "must be references: `env:` and a variable named PROVIDER_KEY_*, or `file:` and "
                "the full path of a file in the folder that `routing.key_dir` names.",
            )


def check_preset(settings: Settings, name: str) -> None:
    known = [*BUILT_IN_PRESETS, *settings.presets]
    if name not in known:
        raise ConfigError("routing.preset", f"there is no such preset. {suggestion(name, known)}")


def no_provider(names: Names, name: str) -> str:
    return f"there is no provider `{name}`. {suggestion(name, names.catalogue.listings)}"


def _model(names: Names, name: str, param: str) -> Candidate:
    if candidate := names.catalogue.find(name):
        return candidate
    message = f"No provider has `{name}`. Name it as `provider/model`; GET /v1/models lists them."
    raise GatewayError("model_not_found", message, param=param)


def _is_file_in(reference: str, folder: str) -> bool:
    scheme, _, name = reference.partition(":")
    if scheme != "file" or not name.isprintable() or not Path(name).is_absolute():
        return False
    return Path(name).resolve().is_relative_to(Path(folder).expanduser().resolve())
