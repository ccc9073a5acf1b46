"""The models that a set of providers have, with what is known of each."""

import re
from functools import cached_property
from typing import NamedTuple

from nymgate.config.settings import Settings
from nymgate.providers.facts import Facts
from nymgate.providers.library import library_facts
from nymgate.providers.lineups import lineup_of
from nymgate.providers.listing import Listing
from nymgate.providers.registry import ECHO
from nymgate.routing.settings import ModelSettings, OwnProvider
from nymgate_middleware.routing.candidate import Candidate, Price

# The name leaves unscanned and is logged, so an unlisted one has to look like a model's.
_is_model_id = re.compile(r"[\w.:+-]{1,100}(/[\w.:+-]{1,100}){0,4}", re.ASCII).fullmatch
# Among more models than this, a provider's list is no longer somebody's choice.
_SHORT_LIST = 12


class Model(NamedTuple):
    candidate: Candidate
    facts: Facts
    # Whether a search should look at it before its provider's other models.
    favoured: bool


class Catalogue:
    """A snapshot: it is replaced when a listing changes."""

    def __init__(self, listings: dict[str, Listing], settings: Settings) -> None:
        self.listings = listings
        self._settings = settings

    def find(self, name: str) -> Candidate | None:
        """`provider/model`, or a bare model id."""
        prefix, _, model = name.partition("/")
        if prefix in self.listings and model and self._may_have(self.listings[prefix], model):
            return self.candidate(prefix, model)
        owner = self._owner(name)
        return self.candidate(owner.provider.name, name) if owner else None

    def lists(self, name: str) -> bool:
        """Whether some provider is known to have a model of this bare id."""
        return any(_lists(listing, name) for listing in self.listings.values())

    def lacks(self, candidate: Candidate) -> bool:
        """Whether its provider has given a list that would show the model, and does not."""
        listing = self.listings[candidate.provider]
        if listing.models is None or listing.facts(candidate.model):
            return False
        claimed = candidate.model.startswith(listing.provider.flavour.unlisted)
        return self.dropped(candidate) or not claimed

    def dropped(self, candidate: Candidate) -> bool:
        return self.listings[candidate.provider].dropped(candidate.model)

    def candidate(self, provider: str, model: str) -> Candidate:
        return self._model(self.listings[provider], model).candidate

    @cached_property
    def models(self) -> list[Model]:
        models = []
        for listing in self.listings.values():
            fixed = listing.provider.settings.models
            names = list(listing.models or ()) if fixed is None else fixed
            lineup = lineup_of(listing.provider.kind)
            current = lineup.current(names) if len(names) > _SHORT_LIST else set()
            models += [self._model(listing, name, favoured=name in current) for name in names]
        return models

    @cached_property
    def searchable(self) -> list[Model]:
        """The models that may be chosen on a caller's behalf."""

        def callable_as_listed(listing: Listing) -> bool:
            # Azure lists what could be deployed, and not what has been.
            provider = listing.provider
            return provider.settings.models is not None or "" not in provider.flavour.unlisted

        return [
            model
            for model in self.models
            if model.candidate.kind != ECHO and not self.dropped(model.candidate)
            if callable_as_listed(self.listings[model.candidate.provider])
        ]

    def _owner(self, model: str) -> Listing | None:
        listings = self.listings.values()
        if listed := next((each for each in listings if _lists(each, model)), None):
            return listed
        possible = [each for each in listings if self._may_have(each, model)]
        for listing in possible:
            if model.startswith(listing.provider.flavour.unlisted):
                return listing
        # A lone provider that has not given its list is left to judge the name itself.
        if len(possible) == 1 and possible[0].models is None and possible[0].tried:
            return possible[0]
        return None

    def _may_have(self, listing: Listing, model: str) -> bool:
        is_open = listing.provider.settings.models is None
        return _lists(listing, model) or (is_open and bool(_is_model_id(model)))

    def _model(self, listing: Listing, name: str, *, favoured: bool = False) -> Model:
        provider, facts = listing.provider, self._facts(listing, name)
        candidate = Candidate(
            provider.name,
            name,
            provider.kind,
            trusted=provider.settings.trusted and not facts.remote,
            local=provider.flavour.local and not facts.remote,
            restored=provider.kind != ECHO,
            price=facts.price,
            context_window=facts.context_window,
            max_output=facts.max_output,
            capabilities=facts.capabilities or frozenset(),
            owner=provider.owner,
            upstream=provider,
        )
        return Model(candidate, facts, favoured)

    def _facts(self, listing: Listing, model: str) -> Facts:
        provider = listing.provider
        facts = self._declared(listing, model).over(listing.facts(model) or Facts())
        if provider.flavour.local:
            # Ollama's hosted models answer under these tags even when they are not in its list.
            remote = facts.remote or model.lower().endswith((":cloud", "-cloud"))
            return facts.over(Facts(remote=True) if remote else Facts(Price(0)))
        facts = facts.over(Facts(capabilities=lineup_of(provider.kind).capabilities_of(model)))
        if facts.price and facts.context_window and facts.capabilities:
            return facts
        return facts.over(library_facts(provider.kind, provider.address, model))

    def _declared(self, listing: Listing, model: str) -> Facts:
        own = listing.provider.settings
        if isinstance(own, OwnProvider):
            return Facts(own.prices.get(model))
        name = f"{listing.provider.name}/{model}"
        said = self._settings.models.get(name) or ModelSettings()
        price = self._settings.prices.get(name)
        return Facts(price, said.context_window, said.max_output, said.capabilities)


def _lists(listing: Listing, model: str) -> bool:
    fixed = listing.provider.settings.models
    return listing.facts(model) is not None if fixed is None else model in fixed
