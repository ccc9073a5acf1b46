"""What each model name means: a tier, `provider/model`, or a bare model id."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.settings import Settings
from nymgate.providers.errors import missing_model
from nymgate.providers.facts import Facts, listed_facts
from nymgate.providers.library import library_facts
from nymgate.providers.provider import Provider
from nymgate.providers.registry import ECHO, Providers
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate, Price

# The name leaves unscanned and is logged, so an unlisted one has to look like a model's.
_is_model_id = re.compile(r"[\w.:+-]{1,100}(/[\w.:+-]{1,100}){0,4}", re.ASCII).fullmatch


class Names:
    def __init__(self, settings: Settings, providers: Providers) -> None:
        self._providers = providers
        self._prices = settings.prices
        self._candidate = lru_cache(maxsize=4096)(self._new_candidate)
        for name in settings.prices:
            self._split(name, f'prices."{name}"')
        self.tiers = {str(tier): self._chain(tier, names) for tier, names in settings.tiers.items()}

    def resolve(self, name: str) -> tuple[Candidate, ...]:
        if chain := self.tiers.get(name):
            return chain
        prefix, _, model = name.partition("/")
        provider = self._providers.by_name.get(prefix)
        if provider and model and self._may_have(provider, model):
            return (self._candidate(provider.name, model),)
        if provider := self._owner(name):
            return (self._candidate(provider.name, name),)
        if self._providers.by_name.keys() == {ECHO}:
            raise GatewayError(
                "not_configured",
                "No provider is configured. Set OPENAI_API_KEY or its like and restart, or add "
                "`[providers]` to the configuration. The model `echo` works without one.",
                param="model",
                should_retry=False,
            )
        raise GatewayError(
            "model_not_found",
            "No provider has that model. GET /v1/models lists the names, and `provider/model` "
            "asks one provider directly.",
            param="model",
        )

    def candidate(self, provider: str, model: str) -> Candidate | None:
        return self._candidate(provider, model) if provider in self._providers.by_name else None

    def listed(self) -> dict[str, tuple[Candidate, ...]]:
        names = dict(self.tiers)
        for provider in self._providers.by_name.values():
            for model in self._models(provider):
                chain = (self._candidate(provider.name, model),)
                names.setdefault(model, chain)
                names[chain[0].name] = chain
        return names

    def check_installed(self) -> None:
        """Refuse a model that the configuration binds and its runtime lacks."""
        for setting, candidate in self._bound():
            listing = self._providers.listings[candidate.provider]
            installs = listing.provider.flavour.install_command
            if installs and listing.models is not None and not listing.has(candidate.model):
                raise ConfigError(setting, missing_model(listing.provider, candidate.model))

    def _bound(self) -> Iterator[tuple[str, Candidate]]:
        for tier, chain in self.tiers.items():
            yield from ((f"tiers.{tier}", candidate) for candidate in chain)
        for name, provider in self._providers.by_name.items():
            for model in provider.settings.models or ():
                yield f"providers.{name}.models", self._candidate(name, model)

    def _models(self, provider: Provider) -> list[str]:
        fixed = provider.settings.models
        return (
            list(self._providers.listings[provider.name].models or ()) if fixed is None else fixed
        )

    def _lists(self, provider: Provider, model: str) -> bool:
        fixed = provider.settings.models
        return (
            self._providers.listings[provider.name].has(model) if fixed is None else model in fixed
        )

    def _may_have(self, provider: Provider, model: str) -> bool:
        is_open = provider.settings.models is None
        return self._lists(provider, model) or (is_open and bool(_is_model_id(model)))

    def _owner(self, model: str) -> Provider | None:
        providers = self._providers.by_name.values()
        if listed := next((p for p in providers if self._lists(p, model)), None):
            return listed
        possible = [p for p in providers if self._may_have(p, model)]
        if claimed := next((p for p in possible if model.startswith(p.flavour.unlisted)), None):
            return claimed
        # A lone provider that has not given its list is left to judge the name itself.
        if len(possible) == 1 and self._providers.listings[possible[0].name].models is None:
            return possible[0]
        return None

    def _chain(self, tier: str, names: list[str]) -> tuple[Candidate, ...]:
        setting = f"tiers.{tier}"
        if not names:
            raise ConfigError(setting, 'is empty. List models as "provider/model", or remove it.')
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ConfigError(setting, f"names {twice} twice (fallback_duplicate_model).")
        chain = []
        for name in names:
            provider, model = self._split(name, setting)
            if not self._may_have(provider, model):
                raise ConfigError(setting, f"{model} is not in providers.{provider.name}.models.")
            if tier == "embeddings" and "embeddings" not in provider.apis:
                raise ConfigError(setting, f"the provider `{provider.name}` has no embeddings.")
            chain.append(self._candidate(provider.name, model, tier))
        return tuple(chain)

    def _split(self, name: str, setting: str) -> tuple[Provider, str]:
        prefix, _, model = name.partition("/")
        if not model:
            raise ConfigError(setting, f'`{name}` must have the form "provider/model".')
        if prefix not in self._providers.by_name:
            hint = suggestion(prefix, self._providers.by_name)
            raise ConfigError(setting, f"there is no provider `{prefix}`. {hint}")
        return self._providers.by_name[prefix], model

    def _new_candidate(self, name: str, model: str, tier: str | None = None) -> Candidate:
        provider = self._providers.by_name[name]
        facts = listed_facts((self._providers.listings[name].models or {}).get(model, {}))
        if provider.flavour.local:
            facts = facts.over(Facts(Price(0)))
        else:
            facts = facts.over(
                library_facts(provider.kind, provider.settings.base_url or "", model)
            )
        return Candidate(
            name,
            model,
            provider.kind,
            trusted=provider.settings.trusted,
            local=provider.flavour.local,
            restored=provider.kind != ECHO,
            tier=tier,
            price=self._prices.get(f"{name}/{model}") or facts.price,
            context_window=facts.context_window,
            max_output=facts.max_output,
        )
