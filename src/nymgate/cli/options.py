"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[
    Path | None,
    typer.Option(
        "--config", envvar="NYMGATE_CONFIG", help="The TOML file; else ./nymgate.toml, if present."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on a terminal too.")]
