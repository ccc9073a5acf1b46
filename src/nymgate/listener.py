"""The gateway's socket."""

import contextlib
import resource
import socket
import sys

from nymgate.config.errors import ConfigError

_OPEN_FILES = 65_536
# For the store, the journal, the detector and the like.
_OWN_FILES = 64
_UNSENT_BYTES = 128 * 1024


def allow_many_sockets() -> None:
    """An open stream takes two, and a shell usually allows only 1,024 unless asked for more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def room_for_clients() -> int:
    """How many can each have a socket to a provider too, before the open files run out."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if soft == resource.RLIM_INFINITY else (soft - _OWN_FILES) // 2


def keep_queues_short(listener: socket.socket) -> None:
    """Else the kernel takes megabytes for a slow reader, and hides its progress until a third of
    them has gone. Bytes in flight do not count, so a fast link is not slowed.
    """
    with contextlib.suppress(OSError):  # some sandboxes' network stacks lack the option
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)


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


def share_of(listener: socket.socket) -> socket.socket:
    """A worker's socket. Linux deals connections out evenly among sockets of one address, whereas
    from a single socket the quickest worker takes a whole burst, and keeps it alive.
    """
    if sys.platform != "linux":
        return listener
    with listener:
        share = socket.socket(listener.family, listener.type, listener.proto)
        share.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        share.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        share.bind(listener.getsockname())
    return share
