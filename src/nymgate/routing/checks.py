"""Refuses routing that cannot work, at boot or when the admin plane is given it."""

import contextlib
import ipaddress
import re
from collections.abc import Iterator
from pathlib import Path

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.settings import Settings
from nymgate.config.urls import http_url
from nymgate.providers.errors import missing_model
from nymgate.providers.flavours import ALIASES, FLAVOURS
from nymgate.routing.names import Names
from nymgate.routing.plan import BUILT_IN_PRESETS, RESERVED
from nymgate.routing.settings import Alias, OwnProvider
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import AUTO
from nymgate_middleware.routing.tasks import TASKS

_is_alias_name = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII).fullmatch
_is_own_variable = re.compile(r"env:PROVIDER_KEY_\w+", re.ASCII).fullmatch
_INTERNAL_DOMAINS = (".localhost", ".local", ".internal", ".svc", ".lan", ".home.arpa")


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
            message = _no_provider(names, provider)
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


def check_configuration(settings: Settings, names: Names) -> None:
    """Raises ConfigError. The providers have been asked for their models."""
    if settings.routing.preset:
        check_preset(settings, settings.routing.preset)
    for name in settings.presets.keys() & BUILT_IN_PRESETS.keys():
        raise ConfigError(f"presets.{name}", "is built in. Choose another name.")
    for table, entries in (("prices", settings.prices), ("models", settings.models)):
        for name in entries:
            _check_form(names, name, f'{table}."{name}"')
    for preset, tiers in settings.presets.items():
        for tier, chain in tiers.items():
            _check_tier(names, tier, chain, f"presets.{preset}.{tier}")
    for tier, chain in settings.tiers.items():
        _check_tier(names, tier, chain, f"tiers.{tier}")
    _check_tasks(settings)
    _check_names(settings, names)
    for setting, candidate in _bound(settings, names):
        provider = names.catalogue.listings[candidate.provider].provider
        if provider.flavour.install_command and names.catalogue.lacks(candidate):
            raise ConfigError(setting, missing_model(provider, candidate.model))
    if settings.routing.privacy_mode:
        _check_privacy(settings, names)


def is_internal(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_INTERNAL_DOMAINS)


def _check_tier(names: Names, tier: str, chain: list[str], setting: str) -> None:
    if not chain:
        raise ConfigError(setting, 'is empty. List models as "provider/model", or remove it.')
    for name in chain:
        if chain.count(name) > 1:
            raise ConfigError(setting, f"names {name} twice (fallback_duplicate_model).")
        _check_form(names, name, setting)
        prefix, _, model = name.partition("/")
        found = names.catalogue.find(name)
        if not found or found.name != name:
            raise ConfigError(setting, f"{model} is not in providers.{prefix}.models.")
        apis = names.catalogue.listings[prefix].provider.apis
        if tier == "embeddings" and "embeddings" not in apis:
            raise ConfigError(setting, f"the provider `{prefix}` has no embeddings.")


def _check_form(names: Names, name: str, setting: str) -> None:
    prefix, _, model = name.partition("/")
    if not model:
        raise ConfigError(setting, f'`{name}` must have the form "provider/model".')
    if prefix not in names.catalogue.listings:
        raise ConfigError(setting, _no_provider(names, prefix))


def _check_tasks(settings: Settings) -> None:
    for task, chain in settings.tasks.items():
        if task not in TASKS:
            raise ConfigError(f"tasks.{task}", f"there is no such task. {suggestion(task, TASKS)}")
        if not set(chain).isdisjoint(TASKS):
            raise ConfigError(f"tasks.{task}", "may name tiers, aliases and models, but no task.")


def _check_names(settings: Settings, names: Names) -> None:
    for table, chains in (("tasks", settings.tasks), ("rules", settings.rules)):
        for name, chain in chains.items():
            with _as_setting(f"{table}.{name}", names):
                check_chain(names, chain)
    for name, alias in settings.aliases.items():
        with _as_setting(f"aliases.{name}", names):
            check_alias(names, name, alias)


@contextlib.contextmanager
def _as_setting(setting: str, names: Names) -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        # A provider that is down during boot may have the model, and its outage stops no start.
        unsure = any(not listing.reachable for listing in names.catalogue.listings.values())
        if not (unsure and error.code == "model_not_found"):
            raise ConfigError(setting, f"{error} ({error.code})") from None


def _check_privacy(settings: Settings, names: Names) -> None:
    preset = settings.routing.preset
    if preset in BUILT_IN_PRESETS and preset != "all-local":
        raise ConfigError("routing.preset", "privacy mode rules out a hosted preset.")
    for setting, candidate in _bound(settings, names):
        if not (setting.startswith("providers.") or candidate.private):
            raise ConfigError(
                setting,
                f"{candidate.name} is hosted, and privacy mode allows only local or trusted "
                "providers. Take it out, or mark its provider `trusted` if it is your own.",
            )
    url, setting = settings.redaction.sidecar_url, "redaction.sidecar_url"
    if url and not is_internal(http_url(url, setting).raw_host or ""):
        raise ConfigError(
            setting, "privacy mode needs a private address, or a name such as `detector.internal`."
        )


def _bound(settings: Settings, names: Names) -> Iterator[tuple[str, Candidate]]:
    """The models that the configuration names and relies on."""
    chains = {f"tiers.{tier}": chain for tier, chain in reversed(names.plan.tiers.items())}
    chains |= {f"tasks.{task}": chain for task, chain in settings.tasks.items()}
    for name, provider in settings.providers.items():
        chains[f"providers.{name}.models"] = [f"{name}/{model}" for model in provider.models or ()]
    for setting, chain in chains.items():
        for name in chain:
            if not names.defines(name) and (candidate := names.catalogue.find(name)):
                yield setting, candidate


def _model(names: Names, name: str, param: str) -> Candidate:
    if candidate := names.catalogue.find(name):
        return candidate
    message = f"No provider has `{name}`. Name it as `provider/model`; GET /v1/models lists them."
    raise GatewayError("model_not_found", message, param=param)


def _no_provider(names: Names, name: str) -> str:
    return f"there is no provider `{name}`. {suggestion(name, names.catalogue.listings)}"


def _is_file_in(reference: str, folder: str) -> bool:
    scheme, _, name = reference.partition(":")
    if scheme != "file" or not name.isprintable() or not Path(name).is_absolute():
        return False
    return Path(name).resolve().is_relative_to(Path(folder).expanduser().resolve())
