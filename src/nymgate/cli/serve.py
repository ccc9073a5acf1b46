"""`nymgate serve`."""

import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from nymgate.cli.boot import with_services, with_workers
from nymgate.cli.options import Config

if TYPE_CHECKING:
    from nymgate.services import Services


def serve(
    config: Config = None,
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8080.")] = None,
) -> None:
    """Run the gateway and its detector."""
    from nymgate.config.load import load_settings
    from nymgate.listener import allow_many_sockets, bind

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = load_settings(config)
    allow_many_sockets()
    settings.server.host = host or settings.server.host
    listener = bind(settings.server.host, settings.server.port if port is None else port)
    settings.server.port = listener.getsockname()[1]

    async def run(services: "Services") -> None:
        from nymgate import server
        from nymgate.cli.welcome import welcome
        from nymgate.tier_space import claim_space

        await claim_space(services)
        await server.serve(services, listener, lambda: welcome(services, listener.getsockname()))

    if settings.server.workers > 1:
        with_workers(settings, listener)
    else:
        with_services(settings, run, lasting=True)
