"""Starting the contestants, loading them and reading their CPU time. Linux only."""

import asyncio
import contextlib
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import uvloop

from tests.support.accounts import set_cap, usage
from tests.support.gateway import Caller, Gateway, bearer
from tests.support.process import Process

CONNECTIONS = 64


class Script(Process):
    """One of the servers in this folder."""

    ready_path = "/v1/models"

    def __init__(self, directory, name, *arguments):
        super().__init__(directory)
        self.arguments = [Path(__file__).with_name(f"{name}.py"), self.port, *arguments]

    def command(self):
        return [sys.executable, *self.arguments]


class Rig(contextlib.ExitStack):
    """Starts servers in scratch folders, and stops them all at the end."""

    def folder(self):
        return self.enter_context(tempfile.TemporaryDirectory(prefix="nymgate-benchmark-"))

    def script(self, name, *arguments):
        return self.enter_context(Script(self.folder(), name, *arguments))

    def relay(self, upstream):
        return Caller(self.script("relay", upstream.url), "", "", "no-key")

    def gateway(self, upstream, profile="standard"):
        """Default settings, with its own sidecar, and prices so that calls are costed."""
        kinds = ("openai", "anthropic")
        provider = {"base_url": f"{upstream.url}/v1", "keys": ["env:PROVIDER_KEY_TEST"]}
        config = {
            "providers": {kind: {"kind": kind, **provider} for kind in kinds},
            "prices": {f"{kind}/test-model": {"input": 1.0, "output": 2.0} for kind in kinds},
            "redaction": {"profile": profile},
        }
        return self.enter_context(Gateway(self.folder(), config)).caller()


def with_budget(caller):
    """A cap that is never reached, so that each call reserves and settles."""
    set_cap(caller, window="month", cost=10**6)
    return caller


def cpu_clock(process):
    """As clock_getcpuclockid(3): exact, where psutil counts in ticks of 10 ms."""
    return time.clock_gettime(~process.pid << 3 | 2)


def cpu_of(server, work):
    """CPU-seconds that a server, and its children, spend while `work` runs."""
    tree = server.tree
    before = [cpu_clock(process) for process in tree]
    work()
    own, *children = (cpu_clock(p) - start for p, start in zip(tree, before, strict=True))
    return own, sum(children)


def cpu_in_all(caller, work):
    """As `cpu_of`, summed, and with the writing of the last usage rows, which Nymgate puts off."""

    def finish():
        work()
        if caller.tenant_id:
            usage(caller)

    return sum(cpu_of(caller.gateway, finish))


def in_turns(measures, rounds):
    """Each measure's results, less those of a first round that warms it up.

    They take turns, so that a busy moment on the machine falls on all of them.
    """
    _, *results = ([measure() for measure in measures] for _ in range(rounds + 1))
    return list(zip(*results, strict=True))


def load(caller, bodies):
    """Posts every body as a chat request, over 64 connections, and checks each answer."""

    async def connection(session, queue):
        for body in queue:
            async with session.post("/v1/chat/completions", data=body) as response:
                answer = await response.read()
                if response.status != 200 or b'"stop"' not in answer or b"EMAIL_" in answer:
                    raise RuntimeError(f"Wrong answer, status {response.status}: {answer[-300:]}")

    async def run():
        queue = iter(bodies)
        headers = bearer(caller.key) | {"content-type": "application/json"}
        async with aiohttp.ClientSession(caller.gateway.url, headers=headers) as session:
            await asyncio.gather(*(connection(session, queue) for _ in range(CONNECTIONS)))

    uvloop.run(run())


def print_table(title, columns, rows):
    """As Markdown, with the columns aligned so that it also reads in a terminal."""
    widths = [max(3, *map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    print(f"{title}:\n")
    for cells in (columns, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")
    print(flush=True)
