"""`nymgate backup` and `nymgate restore`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from nymgate.cli.options import Config


def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file. Default: nymgate-TIME.tar.gz.")
    ] = None,
    secret: Annotated[bool, typer.Option(help="Include the instance secret.")] = True,
    config: Config = None,
) -> None:
    """Save the store, the usage journal and the secret to one file. The gateway may be running."""
    from nymgate.backup.archive import back_up
    from nymgate.config.load import load_settings

    file = file or Path(time.strftime("nymgate-%Y%m%dT%H%M%SZ.tar.gz", time.gmtime()))
    back_up(load_settings(config), file, with_secret=secret)
    if secret:
        print(f"Wrote {file}. It holds the instance secret: guard it as you do the gateway.")
    else:
        print(f"Wrote {file}. To restore it you will need this gateway's NYMGATE_SECRET.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `nymgate backup`.")],
    config: Config = None,
) -> None:
    """Fill a new store, SQLite or PostgreSQL, from a backup."""
    from nymgate.backup import archive
    from nymgate.config.load import load_settings

    settings = load_settings(config)
    archive.restore(settings, file)
    print(f"Restored {file}.")
    if settings.storage.redis_url:
        print("Start with an empty Redis database, so that counters follow the restored usage.")
