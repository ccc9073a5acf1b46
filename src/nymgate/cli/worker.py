"""One of several workers. `nymgate serve` runs it, with its end of a socket pair as stdin."""

import asyncio
import contextlib
import json
import signal
import socket
import sys

import msgspec

from nymgate import server
from nymgate.cli.boot import with_services
from nymgate.cli.welcome import welcome
from nymgate.config.errors import ConfigError
from nymgate.listener import share_of
from nymgate.services import Services
from nymgate.tier_space import claim_space
from nymgate.workers.orders import WELCOME_AND_SERVE, Orders


def main() -> None:
    for ending in server.ENDINGS:
        signal.signal(ending, lambda *_: sys.exit(0))
    orders = msgspec.json.decode(sys.stdin.buffer.readline(), type=Orders)
    listener = share_of(socket.socket(fileno=orders.listener))
    parent = socket.socket(fileno=sys.stdin.fileno())
    parent.setblocking(False)

    async def run(services: Services) -> None:
        await claim_space(services)
        _report(parent, None)
        if not (order := await _listen_to(parent)):
            return
        await services.detector.probe()

        async def announce() -> None:
            if order == WELCOME_AND_SERVE:
                await welcome(services, listener.getsockname())

        # The detector goes with the parent, and the parent's successor needs the port.
        orphaned = asyncio.create_task(_listen_to(parent))
        orphaned.add_done_callback(lambda _: signal.raise_signal(signal.SIGQUIT))
        await server.serve(services, listener, announce)

    try:
        with_services(orders.settings, run, place=orders.sidecar, lasting=True)
    except ConfigError as error:
        _report(parent, (error.setting, error.problem))
        sys.exit(1)


def _report(parent: socket.socket, problem: tuple[str, str] | None) -> None:
    with contextlib.suppress(ConnectionError):
        parent.sendall(json.dumps(problem).encode() + b"\n")


async def _listen_to(parent: socket.socket) -> bytes:
    """Nothing, once the parent is gone."""
    with contextlib.suppress(ConnectionError):
        return await asyncio.get_running_loop().sock_recv(parent, 1)
    return b""


if __name__ == "__main__":
    main()
