"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable

import typer

from nymgate.cli import keys, tenants
from nymgate.cli.backup import backup, restore
from nymgate.cli.check import check
from nymgate.cli.compare import compare
from nymgate.cli.evaluate import evaluate
from nymgate.cli.preview import preview
from nymgate.cli.reindex import reindex
from nymgate.cli.scrub import scrub
from nymgate.cli.serve import serve
from nymgate.cli.sidecar import sidecar
from nymgate.cli.usage import usage
from nymgate.cli.verify import verify
from nymgate.config.errors import ConfigError
from nymgate_middleware.errors import GatewayError

app = typer.Typer(
    help="An LLM gateway that swaps personal data and secrets for pseudonyms.",
    no_args_is_help=True,
    add_completion=False,
    # They would print local variables, and so prompts and keys.
    pretty_exceptions_enable=False,
)
_COMMANDS: list[Callable[..., None]] = [serve, check, verify, preview, usage, reindex, compare]
_COMMANDS += [sidecar, scrub, backup, restore]
for command in _COMMANDS:
    app.command()(command)
app.command("eval")(evaluate)
app.add_typer(keys.app, name="keys")
app.add_typer(tenants.app, name="tenants")


def main() -> None:
    try:
        app()
    except (ConfigError, GatewayError) as error:
        sys.exit(f"nymgate: {error}")
