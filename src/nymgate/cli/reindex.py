"""`nymgate reindex`."""

from typing import TYPE_CHECKING

from nymgate.cli.boot import with_services
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_json, wants_json
from nymgate.config.errors import ConfigError

if TYPE_CHECKING:
    from nymgate.services import Services
    from nymgate_middleware.embedding_space import Space


def reindex(config: Config = None, as_json: AsJson = False) -> None:
    """Accept the embedding space that the configuration now gives."""
    from nymgate.config.load import load_settings
    from nymgate.tier_space import difference

    previous, space = with_services(load_settings(config), _accept, detect=False)
    changed = previous is not None and previous.id != space.id
    if wants_json(as_json):
        before = previous and previous._asdict()
        print_json({"space": space._asdict(), "previous": before, "changed": changed})
    elif previous and changed:
        print(f"Accepted: {difference(previous, space)}.")
        print("Vectors that your applications hold lie in the old space. Embed them again.")
    else:
        print(f"The embedding space of {space.model} is recorded, and has not changed.")


async def _accept(services: "Services") -> tuple["Space | None", "Space"]:
    from nymgate.tier_space import configured_space, record_space, recorded_space

    if (space := configured_space(services)) is None:
        raise ConfigError("tiers.embeddings", "is not set, so there is no space to accept.")
    previous = await recorded_space(services)
    # The record is written last: until it is, the gateway refuses to start in the new space.
    await record_space(services, space, replace=True)
    return previous, space
