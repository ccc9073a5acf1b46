"""`nymgate reindex`."""

from typing import TYPE_CHECKING

from nymgate.cli.boot import with_services
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_json, wants_json
from nymgate.config.errors import ConfigError
from nymgate_middleware.errors import GatewayError

if TYPE_CHECKING:
    from nymgate.memory.upkeep import Rebuilt
    from nymgate.services import Services
    from nymgate_middleware.embedding_space import Space


def reindex(config: Config = None, as_json: AsJson = False) -> None:
    """Accept the embedding space that the configuration now gives, and embed memory in it."""
    from nymgate.config.load import load_settings
    from nymgate.tier_space import difference

    settings = load_settings(config)
    previous, space, rebuilt = with_services(settings, _accept, detect=settings.memory.enabled)
    changed = previous is not None and previous.id != space.id
    if wants_json(as_json):
        before, memory = previous and previous._asdict(), rebuilt and rebuilt._asdict()
        print_json(
            {"space": space._asdict(), "previous": before, "changed": changed, "memory": memory}
        )
        return
    if rebuilt:
        print(f"Entries of memory embedded: {rebuilt.embedded:,}.")
    if rebuilt and rebuilt.skipped:
        print(f"Left out, as their tenants are suspended or over quota: {rebuilt.skipped:,}.")
    if previous and changed:
        print(f"Accepted: {difference(previous, space)}.")
        print("Vectors that your applications hold lie in the old space. Embed them again.")
    else:
        print(f"The embedding space of {space.model} is recorded, and has not changed.")


async def _accept(services: "Services") -> tuple["Space | None", "Space", "Rebuilt | None"]:
    from nymgate.tier_space import configured_space, record_space, recorded_space

    if (space := configured_space(services)) is None:
        raise ConfigError("tiers.embeddings", "is not set, so there is no space to accept.")
    previous = await recorded_space(services)
    rebuilt = await _rebuild_memory(services)
    # The record is written last: until it is, the gateway refuses to start in the new space.
    await record_space(services, space, replace=True)
    return previous, space, rebuilt


async def _rebuild_memory(services: "Services") -> "Rebuilt | None":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from nymgate.app import create_app
    from nymgate.memory.upkeep import rebuild

    archive, recall = services.memory
    if recall is None:
        return None
    # Embeddings go down the stack, as any call does.
    create_app(services)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("Embedding memory", total=None)

        def report(done: int, total: int) -> None:
            progress.update(bar, completed=done, total=total)

        try:
            return await rebuild(services.store, archive, recall, report)
        except GatewayError as error:
            advice = "What is done is kept: run `nymgate reindex` again to go on."
            raise GatewayError(error.code, f"{error} {advice}") from None
