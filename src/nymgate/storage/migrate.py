"""Brings a store up to this version's schema."""

from pathlib import Path

import sqlalchemy as sa

from nymgate.config.errors import ConfigError

MIGRATIONS = Path(__file__).parent / "migrations"
# A migration's file name starts with its revision.
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(connection: sa.Connection, setting: str) -> str | None:
    """None for a database that holds no store."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    current: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if current is not None and current not in REVISIONS:
        raise ConfigError(setting, f"a newer Nymgate wrote this store (schema {current}). Upgrade.")
    return current


def migrate(connection: sa.Connection, setting: str, revision: str = REVISIONS[-1]) -> None:
    """Runs in the caller's transaction, which must keep other processes out."""
    if revision_of(connection, setting) == revision:
        return

    # Imported only when there is work, as it slows every start and stays in memory.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)
