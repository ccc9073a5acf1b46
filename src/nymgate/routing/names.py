"""What a model name means: a rule, an alias, tier or task, `provider/model`, or a bare model id."""

import contextlib
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from nymgate.providers.registry import ECHO
from nymgate.routing.catalogue import Catalogue
from nymgate.routing.plan import (
    BUILT_IN_ALIASES,
    BUILT_IN_PRESETS,
    RESERVED,
    TIER_SEARCHES,
    TIERS,
    Place,
    Plan,
)
from nymgate.routing.search import search, standard_embedder
from nymgate.routing.settings import Alias
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import AUTO, Chain, only_private
from nymgate_middleware.routing.tasks import TASKS

_LONGEST_CHAIN = 16
_LONGEST_NAME = 600


class Names:
    """A snapshot: it is replaced when the plan or the catalogue changes."""

    def __init__(self, catalogue: Catalogue, plan: Plan) -> None:
        self.catalogue = catalogue
        self.plan = plan
        self.chain = lru_cache(maxsize=2048)(self._chain)
        self._expand = lru_cache(maxsize=256)(self._expanded)
        # The longest pattern is the most specific.
        self._patterns = sorted(plan.rules, key=len, reverse=True)

    def resolve(self, name: str) -> tuple[Candidate, ...]:
        return self.chain(name).candidates

    def allows(self, where: Place) -> bool:
        return where.private or not self.plan.privacy_mode

    @cached_property
    def tiers(self) -> dict[str, tuple[Candidate, ...]]:
        """Those that resolve."""
        return {tier: chain.candidates for tier, chain in self._chains(*TIERS).items()}

    @cached_property
    def listed(self) -> dict[str, Chain]:
        exact_rules = [match for match in self.plan.rules if not set(match) & set("*?[")]
        models = [model.candidate for model in self.catalogue.models]
        ids = [name for candidate in models for name in (candidate.model, candidate.name)]
        return self._chains(*TIERS, *self.plan.aliases, *exact_rules, AUTO, *TASKS, *ids)

    @cached_property
    def degraded(self) -> dict[tuple[str, str], str]:
        """Why each alias, rule or tier does not lead to all that it should, by kind and name."""
        plan = self.plan
        # Until there is a provider, the built-in aliases have lost nothing.
        aliases = {
            name: alias
            for name, alias in plan.aliases.items()
            if self._has_providers or alias is not BUILT_IN_ALIASES.get(name)
        }
        reasons = {
            **{("alias", name): self._alias_problem(alias) for name, alias in aliases.items()},
            **{("rule", match): self._chain_problem(chain) for match, chain in plan.rules.items()},
            **{("tier", tier): self._chain_problem(chain) for tier, chain in plan.tiers.items()},
        }
        return {key: reason for key, reason in reasons.items() if reason}

    @property
    def _has_providers(self) -> bool:
        return self.catalogue.listings.keys() != {ECHO}

    def _chains(self, *names: str) -> dict[str, Chain]:
        chains = {}
        for name in names:
            with contextlib.suppress(GatewayError):
                chains[name] = self._chain(name)
        return chains

    def _chain(self, name: str) -> Chain:
        if len(name) > _LONGEST_NAME:
            raise self._not_found()
        name = "general" if name == AUTO else name
        if rule := self._rule_for(name):
            meant = self._joined(self.plan.rules[rule], frozenset({name}))
            meant = _in_tier(name, meant) if name in TIERS else meant
        else:
            meant = self._expand(name, frozenset())
        if not meant:
            raise self._unresolvable() if rule or self.defines(name) else self._not_found()

        allowed = list(only_private(meant)) if self.plan.privacy_mode else meant
        # A model that has left its provider's list would answer 404, and so end the chain there.
        candidates = [each for each in allowed if not self.catalogue.dropped(each)] or allowed
        pin = self.plan.aliases[name].pin if name in self.plan.aliases and not rule else None
        first_model = self._pinned_model(pin) if pin else meant[0].model
        if name == "embeddings":
            candidates = [each for each in allowed if each.model == first_model]
        if not candidates:
            raise self._unresolvable()
        return Chain(tuple(candidates[:_LONGEST_CHAIN]), first_model, rule)

    def defines(self, name: str) -> bool:
        return name in RESERVED or name in self.plan.aliases

    def _rule_for(self, name: str) -> str | None:
        if name in self.plan.rules:
            return name
        if name in TASKS and AUTO in self.plan.rules:
            return AUTO
        return next((match for match in self._patterns if fnmatchcase(name, match)), None)

    def _expanded(self, name: str, within: frozenset[str]) -> list[Candidate]:
        """Inside a chain only a tier is subject to rules, and never to its own."""
        plan = self.plan
        if name in TIERS:
            ruled = name not in within and plan.rules.get(name)
            if names := ruled or plan.tiers.get(name):
                return _in_tier(name, self._joined(names, within | {name}))
            found = self._embedder() if name == "embeddings" else self._search(TIER_SEARCHES[name])
            return _in_tier(name, found)
        if name in TASKS:
            return self._joined(plan.task_chain(name), within)
        if alias := plan.aliases.get(name):
            pinned = self._pinned(alias)
            return [pinned] if pinned else self._search(alias) if alias.searches else []
        candidate = self.catalogue.find(name)
        return [candidate] if candidate else []

    def _joined(self, names: list[str], within: frozenset[str]) -> list[Candidate]:
        unique: dict[str, Candidate] = {}
        for name in names:
            for candidate in self._expand(name, within):
                unique.setdefault(candidate.name, candidate)
        return list(unique.values())

    def _pinned(self, alias: Alias) -> Candidate | None:
        candidate = self.catalogue.find(alias.pin) if alias.pin else None
        if not candidate or self.catalogue.lacks(candidate):
            return None
        return candidate if self.allows(candidate) or not alias.searches else None

    def _pinned_model(self, pin: str) -> str:
        candidate = self.catalogue.find(pin)
        return candidate.model if candidate else pin.partition("/")[2] or pin

    def _search(self, alias: Alias) -> list[Candidate]:
        embeds = "embeddings" in alias.capabilities
        usable = [m for m in self.catalogue.searchable if self._placed(m.candidate, embeds=embeds)]
        if not embeds:
            embedders = self.plan.tiers.get("embeddings", ())
            usable = [model for model in usable if model.candidate.name not in embedders]
        return search(usable, alias)

    def _embedder(self) -> list[Candidate]:
        """Vectors must stay comparable, so the choice of provider never depends on who is up."""
        providers = [listing.provider for listing in self.catalogue.listings.values()]
        able = [p for p in providers if "embeddings" in p.apis and self._placed(p, embeds=True)]
        able = [provider for provider in able if provider.owner is None] or able
        if not able or (len(able) > 1 and self.plan.preset not in BUILT_IN_PRESETS):
            return []
        own = [model for model in self.catalogue.searchable if model.candidate.upstream is able[0]]
        return standard_embedder([m for m in own if self._placed(m.candidate, embeds=True)])

    def _placed(self, where: Place, *, embeds: bool) -> bool:
        return self.allows(where) and self.plan.places(where, embeds=embeds)

    def _alias_problem(self, alias: Alias) -> str | None:
        if alias.pin:
            pinned = self._pinned(alias)
            return None if pinned and self.allows(pinned) else f"{alias.pin} is not available."
        return None if self._search(alias) else "No model in the catalogue fits."

    def _chain_problem(self, names: list[str]) -> str | None:
        for name in names:
            candidates = self._expand(name, frozenset())
            if all(self.catalogue.dropped(candidate) for candidate in candidates):
                return f"{name} is not available."
        return None

    def _unresolvable(self) -> GatewayError:
        return self._unconfigured() or GatewayError(
            "alias_unresolvable",
            "No model that can be called stands behind this name. Give the tier or rule a chain, "
            "or the alias a pin, from the models that GET /v1/models lists.",
            param="model",
        )

    def _not_found(self) -> GatewayError:
        return self._unconfigured() or GatewayError(
            "model_not_found",
            "No provider has that model. GET /v1/models lists the names, and `provider/model` "
            "asks one provider directly.",
            param="model",
        )

    def _unconfigured(self) -> GatewayError | None:
        if self._has_providers:
            return None
        return GatewayError(
            "not_configured",
            "No provider is configured. Set OPENAI_API_KEY or its like and restart, or add "
            "`[providers]` to the configuration. The model `echo` works without one.",
            param="model",
            should_retry=False,
        )


def _in_tier(tier: str, candidates: list[Candidate]) -> list[Candidate]:
    return [replace(candidate, tier=tier) for candidate in candidates]
