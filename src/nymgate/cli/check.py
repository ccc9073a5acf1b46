"""`nymgate check`."""

from typing import TYPE_CHECKING

from nymgate.cli.boot import with_services
from nymgate.cli.options import Config

if TYPE_CHECKING:
    from nymgate.services import Services


def check(config: Config = None) -> None:
    """Make every check that a start makes, without serving, and print the configuration id."""
    from nymgate.config.load import load_settings

    settings = load_settings(config)
    extras = settings.redaction.spacy_pipelines or settings.redaction.recognizers
    with_services(settings, _report, detect=bool(extras))


async def _report(services: "Services") -> None:
    from nymgate.tier_space import check_space

    await check_space(services)
    router = services.router
    for name, listing in router.listings.items():
        if not router.shared.allows(listing.provider):
            state = "is hosted, so privacy mode never calls it"
        else:
            state = "can be reached" if await listing.probe() else str(listing.problem)
        print(f"provider {name} ({listing.provider.kind}) {state}")
    for tier, chain in router.shared.tiers.items():
        print(f"tier {tier}: {', '.join(candidate.name for candidate in chain)}")
    for (kind, name), reason in router.shared.degraded.items():
        print(f"{kind} {name} is degraded: {reason}")
    print(f"The configuration is valid. Its id is {router.configuration_id}")
