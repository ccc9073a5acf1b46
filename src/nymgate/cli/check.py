"""`nymgate check`."""

from typing import TYPE_CHECKING

from nymgate.cli.boot import with_services
from nymgate.cli.options import Config

if TYPE_CHECKING:
    from nymgate.services import Services


def check(config: Config = None) -> None:
    """Make every check that a start makes, without serving."""
    from nymgate.config.load import load_settings

    async def report(services: "Services") -> None:
        for name, listing in services.providers.listings.items():
            state = "can be reached" if await listing.probe() else listing.problem
            print(f"provider {name} ({listing.provider.kind}) {state}")
        print("The configuration is valid.")

    settings = load_settings(config)
    extras = settings.redaction.spacy_pipelines or settings.redaction.recognizers
    with_services(settings, report, detect=bool(extras))
