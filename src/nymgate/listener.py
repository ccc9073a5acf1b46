"""The gateway's socket."""

import socket

from nymgate.config.errors import ConfigError


def bind(host: str, port: int) -> socket.socket:
    """Bound but not yet listening, so that a taken port is known before anything else starts."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, OverflowError) as error:
        raise ConfigError("--host or --port", f"cannot listen on {host}:{port}: {error}.") from None
    return listener
