"""The address guard. Only the test's own loopback listener is ever the target of a connection."""

import asyncio
import socket

import pytest
from aiohttp.abc import AbstractResolver

from nymgate.config.errors import ConfigError
from nymgate.events.guard import Guard
from nymgate.events.log import Event
from nymgate.events.sender import Sender, Target
from tests.support.exchange import Reply
from tests.support.loopback import LoopbackServer

EVENT = Event(id="evt_1", type="breaker.opened", tenant_id=None, created_at=0, data={})


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        place = {"hostname": host, "host": "127.0.0.1", "port": port}
        return [{**place, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.fixture
def listener():
    with LoopbackServer() as server:
        yield server


def send(listener, host, allow=()):
    target = Target(f"http://{host}:{listener.server_port}/", "whsec_c2VjcmV0")
    return asyncio.run(Sender(Guard(allow), 5, ToLoopback()).send(target, EVENT))


@pytest.mark.parametrize("host", ["hooks.invalid", "127.0.0.1"])
@pytest.mark.parametrize("allow", [[], ["other.invalid", "127.0.0.2"]])
def test_the_address_is_checked_as_the_connection_is_made(listener, host, allow):
    assert send(listener, host, allow) == "address_refused"
    assert not listener.requests


@pytest.mark.parametrize("host", ["127.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_no_other_spelling_of_the_address_gets_through(listener, host):
    assert send(listener, host) in ("address_refused", "connection")
    assert not listener.requests


@pytest.mark.parametrize("listed", ["127.0.0.1", "127.0.0.0/8", "Hooks.Invalid."])
def test_the_operator_can_list_an_address_a_network_or_a_name(listener, listed):
    assert send(listener, "hooks.invalid", [listed]) is None
    assert len(listener.requests) == 1


def test_a_redirect_is_not_followed(listener):
    listener.script(Reply(status=307, headers={"location": f"{listener.url}/next"}))

    assert send(listener, "hooks.invalid", ["127.0.0.1"]) == "status_307"
    assert len(listener.requests) == 1


NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.0.7 172.16.0.1 192.0.0.77 192.168.1.1 224.0.1.1
    255.255.255.255 :: ::1 fe80::1%lo fd00::1 fec0::1 ff0e::1 ::10.1.2.3 ::ffff:10.1.2.3
    64:ff9b::10.1.2.3 64:ff9b:1::1 2002:a01:203:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_what_is_not_public(address):
    assert not Guard([]).permits("hooks.invalid", address)


@pytest.mark.parametrize("address", ["11.1.2.3", "::ffff:11.1.2.3", "64:ff9b::11.1.2.3", "2a00::1"])
def test_what_is_public(address):
    assert Guard([]).permits("hooks.invalid", address)


@pytest.mark.parametrize("entry", ["http://hooks.invalid", "hooks.invalid:80", "10.0.0.300", ""])
def test_a_mistaken_entry_stops_boot(entry):
    with pytest.raises(ConfigError, match=r"webhooks\.allow"):
        Guard([entry])
