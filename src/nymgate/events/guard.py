"""Keeps webhooks, whose URLs tenants choose, out of the operator's own network."""

import ipaddress
import re
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from aiohttp import AddrInfoType

from nymgate.config.errors import ConfigError

Address = IPv4Address | IPv6Address

_is_host_name = re.compile(r"([\w-]+\.)*[a-z][\w-]*", re.ASCII).fullmatch
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` passes these: protocol assignments, before Python 3.11.10, and Azure's host agent.
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


class AddressRefused(OSError):
    pass


class Guard:
    def __init__(self, allow: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allow:
            try:
                self._networks.append(ipaddress.ip_network(entry.strip(), strict=False))
            except ValueError:
                if not _is_host_name(_plain(entry)):
                    raise ConfigError(
                        "webhooks.allow",
                        f"`{entry}` is no address, network or host name. Leave out a URL's "
                        "scheme, port and path.",
                    ) from None
                self._hosts.add(_plain(entry))

    def permits(self, host: str, address: str) -> bool:
        """Whether a webhook at `host` may be reached at `address`."""
        reached = _unwrapped(ipaddress.ip_address(address))
        return (
            _plain(host) in self._hosts
            or any(reached in network for network in self._networks)
            or _is_public(reached)
        )

    def rules_out(self, host: str) -> bool:
        """Whether `host` is refused whatever a resolver says."""
        try:
            return not self.permits(host, "127.0.0.1" if _plain(host) == "localhost" else host)
        except ValueError:
            return False

    def socket_for(self, host: str, resolved: AddrInfoType) -> socket.socket:
        """Checks the very address that is about to be connected to, so DNS cannot change it."""
        family, kind, protocol, _, place = resolved
        if not self.permits(host, str(place[0])):
            raise AddressRefused
        return socket.socket(family, kind, protocol)


def _plain(host: str) -> str:
    return host.strip().lower().removesuffix(".")


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special
