"""The configuration id: a short name for which models the tiers lead to."""

import hashlib

import msgspec

from nymgate.config.settings import Settings
from nymgate.routing.names import Names
from nymgate.routing.plan import BUILT_IN_PRESETS, TIERS, spelled_out


def configuration_id(names: Names, settings: Settings, *, redacted: bool) -> str:
    return (_preset_of(names, settings) or _digest(names)) + ("-redacted" if redacted else "")


def _preset_of(names: Names, settings: Settings) -> str | None:
    plan = names.plan
    ruled = any(tier in names.tiers and names.chain(tier).rule for tier in TIERS)
    if plan.preset in BUILT_IN_PRESETS and not (plan.tiers or ruled):
        return plan.preset
    resolved = {tier: [each.name for each in chain] for tier, chain in names.tiers.items()}
    for name in sorted(settings.presets, key=lambda name: name != plan.preset):
        tiers = spelled_out(settings.presets[name])
        if tiers.keys() >= plan.tiers.keys() and tiers.items() <= resolved.items():
            return name
    return None


def _digest(names: Names) -> str:
    tiers = {
        tier: [(each.name, each.kind, each.trusted) for each in chain]
        for tier, chain in names.tiers.items()
    }
    return "custom-" + hashlib.sha256(msgspec.json.encode(tiers)).hexdigest()[:8]
