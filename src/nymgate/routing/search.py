"""Chooses models from the catalogue for an alias, or for a tier that nobody has configured."""

from collections.abc import Callable

from nymgate.providers.lineups import lineup_of
from nymgate.routing.catalogue import Model
from nymgate.routing.settings import Alias
from nymgate_middleware.routing.candidate import Candidate

_LONGEST_CHAIN = 3


def search(models: list[Model], alias: Alias) -> list[Candidate]:
    """The model that fits best, then the best of each other provider."""
    embeds = "embeddings" in alias.capabilities
    fitting = [model for model in models if _fits(model, alias, embeds=embeds)]
    if not embeds:
        fitting = [model for model in fitting if not _bills_input_only(model)] or fitting
    by_provider: dict[str, list[Model]] = {}
    for model in fitting:
        by_provider.setdefault(model.candidate.provider, []).append(model)

    groups = [_shortlist(by_provider.pop(name, [])) for name in alias.provider_preference]
    groups.append([model for own in by_provider.values() for model in _shortlist(own)])
    ranked = [candidate for group in groups for candidate in _ranked(group, alias.cost_tier)]
    if embeds:
        return [candidate for candidate in ranked if candidate.model == ranked[0].model]
    leaders: dict[str, Candidate] = {}
    for candidate in ranked:
        leaders.setdefault(candidate.provider, candidate)
    return list(leaders.values())[:_LONGEST_CHAIN] if len(leaders) > 1 else ranked[:2]


def standard_embedder(models: list[Model]) -> list[Candidate]:
    """Of one provider's models, its usual one for embeddings, or its only one."""
    embedders = [model.candidate for model in models if _fits(model, Alias(), embeds=True)]
    usual = [each for each in embedders if each.model == lineup_of(each.kind).embedder]
    return usual or (embedders if len(embedders) == 1 else [])


def _fits(model: Model, alias: Alias, *, embeds: bool) -> bool:
    if (model.facts.context_window or 0) < (alias.min_context_window or 0):
        return False
    if (known := model.facts.capabilities) is None:
        # Where nothing is known, only its name or price can mark a model as an embedder.
        named = "embed" in model.candidate.model.lower()
        likely = named or (embeds and _bills_input_only(model))
        known = frozenset({"embeddings" if likely else "chat"})
    return known >= {*alias.capabilities, "embeddings" if embeds else "chat"}


def _bills_input_only(model: Model) -> bool:
    price = model.facts.price
    return price is not None and price.input > 0 and not price.output


def _shortlist(models: list[Model]) -> list[Model]:
    """Of one provider's models, those that a careful person would choose among."""
    preferences: tuple[Callable[[Model], object], ...] = (
        lambda model: not model.facts.deprecated,
        lambda model: model.favoured,
    )
    for preferred in preferences:
        models = [model for model in models if preferred(model)] or models
    return models


def _ranked(models: list[Model], cost_tier: str | None) -> list[Candidate]:
    """A higher price, or more weights, stands for a better model. Unpriced models come last."""
    priced = [model for model in models if model.facts.price]
    unpriced = [model for model in models if not model.facts.price]
    return [*_outwards(priced, cost_tier), *_outwards(unpriced, cost_tier)]


def _outwards(models: list[Model], cost_tier: str | None) -> list[Candidate]:
    """From the cheap end, the dear end or the middle."""
    if not models:
        return []
    costs = sorted({_cost(model) for model in models})
    place = {cost: index for index, cost in enumerate(costs)}
    start = {"cheapest": 0, "best": len(costs) - 1}.get(cost_tier or "", len(costs) // 2)

    def distance(model: Model) -> tuple[int, int]:
        return abs(place[_cost(model)] - start), place[_cost(model)]

    return [model.candidate for model in sorted(models, key=distance)]


def _cost(model: Model) -> tuple[float, int]:
    price = model.facts.price
    # Prompts tend to be about three times as long as answers.
    return 3 * price.input + price.output if price else 0, model.facts.size or 0
