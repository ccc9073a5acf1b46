"""The space of the `embeddings` tier, recorded so that it cannot change unnoticed."""

import msgspec
import sqlalchemy as sa

from nymgate.config.errors import ConfigError
from nymgate.routing.plan import BUILT_IN_PRESETS
from nymgate.services import Services
from nymgate.storage.schema import meta
from nymgate_middleware.embedding_space import Space, space_of

_NAME = "embedding_space"


def configured_space(services: Services) -> Space | None:
    """Under the instance's policy. Where input is redacted, each tenant's space derives from it."""
    names = services.router.shared
    # Someone who has never set the tier may never embed, and must not be refused a start over it.
    chosen = "embeddings" in names.plan.tiers or names.plan.preset in BUILT_IN_PRESETS
    if (chosen or services.settings.memory.enabled) and (chain := names.tiers.get("embeddings")):
        return space_of(services.redactor, services.store.keyring, None, chain)
    return None


async def recorded_space(services: Services) -> Space | None:
    query = sa.select(meta.c.value).where(meta.c.name == _NAME)
    stored = await services.store.database.run(lambda db: db.scalar(query))
    return Space(**msgspec.json.decode(stored)) if stored else None


async def record_space(services: Services, space: Space, *, replace: bool) -> None:
    database = services.store.database
    value = msgspec.json.encode(space._asdict()).decode()
    if replace:
        statement = database.upsert(meta, name=_NAME, value=value)
    else:
        statement = database.insert(meta).values(name=_NAME, value=value).on_conflict_do_nothing()
    await database.run(lambda db: db.execute(statement))


async def claim_space(services: Services) -> None:
    """Record the space on a first start, and refuse to start in another."""
    if space := configured_space(services):
        await record_space(services, space, replace=False)
        await check_space(services)


async def check_space(services: Services) -> None:
    space, recorded = configured_space(services), await recorded_space(services)
    if space and recorded and space.id != recorded.id:
        raise ConfigError(
            "tiers.embeddings",
            f"{difference(recorded, space)}, so new vectors would not compare with those made so "
            "far (embedding_space_mismatch). Put that back, or accept the change with "
            "`nymgate reindex` and embed your documents again.",
        )


def difference(old: Space, new: Space) -> str:
    if old.model != new.model:
        return f"the model was {old.model} and is now {new.model}"
    if old.redacted != new.redacted:
        return f"the input is {'now' if new.redacted else 'no longer'} redacted"
    return "the redaction policy has changed"
