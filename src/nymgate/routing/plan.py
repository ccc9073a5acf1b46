"""The names that are defined, by the configuration and then by a tenant."""

from dataclasses import dataclass, replace
from typing import Protocol, get_args

from nymgate.config.settings import Settings
from nymgate.providers.settings import Tier
from nymgate.routing.settings import Alias, Tiers
from nymgate.storage.routing import OwnRouting
from nymgate_middleware.routing.resolve import AUTO
from nymgate_middleware.routing.tasks import TASKS

TIERS: tuple[str, ...] = get_args(Tier)
# What a tier looks for in the catalogue while it has no chain.
TIER_SEARCHES = {
    "pipeline": Alias(cost_tier="cheapest"),
    "answer": Alias(cost_tier="balanced"),
}
RESERVED = frozenset({*TIERS, *TASKS, AUTO})

BUILT_IN_ALIASES = {
    "fast": Alias(cost_tier="cheapest"),
    "balanced": Alias(cost_tier="balanced"),
    "best": Alias(cost_tier="best"),
}
_HARD_TASKS = ("complex_reasoning", "code_review", "task_decomposition")
_LIGHT_TASKS = ("summarization", "reflection", "intent_extraction", "validation", "cheap_inference")


# For each, whether it generates and whether it embeds inside the operator's boundary.
BUILT_IN_PRESETS = {
    "all-hosted": (False, False),
    "all-local": (True, True),
    "hosted-local-embeddings": (False, True),
}


class Place(Protocol):
    """A provider, or one of its models."""

    @property
    def private(self) -> bool: ...


@dataclass(frozen=True)
class Plan:
    preset: str | None
    tiers: dict[str, list[str]]
    tasks: dict[str, list[str]]
    aliases: dict[str, Alias]
    rules: dict[str, list[str]]
    privacy_mode: bool

    def places(self, where: Place, *, embeds: bool) -> bool:
        """Whether the preset lets a search choose it."""
        inside = BUILT_IN_PRESETS.get(self.preset or "")
        return inside is None or inside[embeds] == where.private

    def task_chain(self, task: str) -> list[str]:
        if chain := self.tasks.get(task) or self.tasks.get("general"):
            return chain
        if task in _LIGHT_TASKS:
            return ["pipeline", "answer"]
        # Whoever has chosen the `answer` models does not expect calls to go to any others.
        chosen = "answer" in self.tiers or "answer" in self.rules
        return ["best", "answer"] if task in _HARD_TASKS and not chosen else ["answer"]


def instance_plan(settings: Settings) -> Plan:
    preset = settings.routing.preset
    return Plan(
        preset,
        spelled_out(settings.presets.get(preset or "", {}) | settings.tiers),
        settings.tasks,
        BUILT_IN_ALIASES | settings.aliases,
        settings.rules,
        settings.routing.privacy_mode,
    )


def tenant_plan(settings: Settings, own: OwnRouting) -> Plan:
    plan = instance_plan(settings)
    if own.preset in settings.presets or own.preset in BUILT_IN_PRESETS:
        plan = replace(
            plan, preset=own.preset, tiers=spelled_out(settings.presets.get(own.preset, {}))
        )
    aliases = {**plan.aliases, **own.aliases}
    return replace(
        plan,
        aliases={name: alias for name, alias in aliases.items() if alias is not None},
        rules=own.rules | {k: chain for k, chain in plan.rules.items() if k not in own.rules},
        privacy_mode=plan.privacy_mode or own.privacy_mode,
    )


def spelled_out(given: Tiers) -> dict[str, list[str]]:
    """Without a chain of its own, `pipeline` keeps to the models chosen for `answer`."""
    tiers = {str(tier): chain for tier, chain in given.items()}
    return {"pipeline": tiers["answer"], **tiers} if "answer" in tiers else tiers
