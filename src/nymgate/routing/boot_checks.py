"""Refuses to start on a configuration whose routing cannot work."""

import contextlib
from collections.abc import Iterator

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.settings import Settings
from nymgate.config.urls import http_url, is_internal
from nymgate.providers.errors import missing_model
from nymgate.routing.checks import check_alias, check_chain, check_preset, no_provider
from nymgate.routing.names import Names
from nymgate.routing.plan import BUILT_IN_PRESETS
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.tasks import TASKS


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
        raise ConfigError(setting, no_provider(names, prefix))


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
    if url and not is_internal(http_url(url, setting)):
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
