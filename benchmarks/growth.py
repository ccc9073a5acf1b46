"""Cost against distinct values, tenants and keys: `python -m benchmarks.growth`."""

import argparse
import itertools
import json
import shutil
import sys
import time
from functools import partial
from operator import truediv
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.accounting import microseconds
from benchmarks.harness.crowd import KEYS_A_TENANT, populate
from benchmarks.harness.measuring import CONNECTIONS, Rig, cpu_clock, cpu_of, in_turns, print_table
from benchmarks.harness.mirror import Mirror, reflection
from benchmarks.harness.texts import Texts
from benchmarks.harness.workloads import CHAT, conversation, cpu_of_command, gateway_to
from benchmarks.overhead import request
from tests.console.conftest import QUIET, Console
from tests.support.accounts import set_cap
from tests.support.process import NYMGATE

# How a request holds its values.
LAYOUTS = {
    "In one table": lambda values: ["".join(f"{n},{value}\n" for n, value in enumerate(values))],
    "In one JSON text": lambda values: [json.dumps([{"to": value} for value in values])],
    "Ten to a turn": lambda values: [
        *(f"Write to {', '.join(values[at : at + 10])}." for at in range(0, len(values), 10)),
        "Go on.",
    ],
}
ADMIN_ROUTES = ("/tenants", "/tenants/{tenant}/keys", "/admin-keys", "/requests", "/usage/series")


def masking_cost(caller, texts, count):
    """Microseconds of CPU for each value, which the answer repeats."""
    workload = conversation(CHAT, "openai", texts)

    def post():
        answer = caller.post(CHAT, workload.body).raise_for_status()
        workload.check(answer.content)
        masked = answer.headers["x-nymgate-redacted"]
        if f"EMAIL={reflection(workload.body).count('@')}" not in masked.split(","):
            raise RuntimeError(f"Not every value was masked: {masked}")

    return sum(cpu_of(caller.gateway, post)) / count * 1e6


def distinct_values(rig, most):
    counts = (most // 100, most // 10, most)
    mirror = rig.enter_context(Mirror(rig.folder()))
    caller = rig.enter_context(gateway_to(mirror, rig.folder())).caller()
    emails = (f"{number}.{Texts(number).email()}" for number in itertools.count())
    masking_cost(caller, [next(emails)], 1)
    rows = []
    for name, layout in LAYOUTS.items():
        print(name, file=sys.stderr)
        columns = []
        for count in counts:
            texts = layout(list(itertools.islice(emails, count)))
            going_on = [*texts, "\n".join(texts), "Thank you."]
            columns.append([masking_cost(caller, each, count) for each in (texts, texts, going_on)])
        for step, *costs in zip(("new", "sent again", "with its answer"), *columns, strict=True):
            rows.append((f"{name}, {step}", *(f"{cost:.0f}" for cost in costs)))
    columns = ("Email addresses in a request", *(f"{count:,}" for count in counts))
    print_table("CPU in µs for each value masked and restored", columns, rows)


def requests(relay, alone, few, stored, crowd, rounds):
    """Most of the keys of `stored` are never used, and all of those of `crowd` are."""
    texts = Texts(seed=1)
    bodies = [request(texts) for _ in range(CONNECTIONS)]
    in_order = itertools.cycle(crowd)
    tenants = set(sorted({caller.tenant_id for caller in stored})[:: len(stored) // len(few)])
    some = [caller for caller in stored if caller.tenant_id in tenants]
    a_round = len(crowd) // 25

    def cost(callers, count=a_round):
        callers = list(itertools.islice(callers, count))
        return microseconds(callers, list(itertools.islice(itertools.cycle(bodies), count)))

    def after_a_change():
        set_cap(crowd[0], "key", cost=10**4)
        return cost(in_order)

    print("Each key's first request", file=sys.stderr)
    first = cost(in_order, len(crowd))
    measures = {
        "Bare relay": partial(cost, itertools.repeat(relay)),
        "The only key": partial(cost, itertools.repeat(alone)),
        f"One key of {len(crowd):,}": partial(cost, itertools.repeat(stored[0])),
        f"{len(few):,} in turn, of {len(few):,}": partial(cost, itertools.cycle(few)),
        f"{len(few):,} in turn, of {len(crowd):,}": partial(cost, itertools.cycle(some)),
        "One key, once all have been used": partial(cost, itertools.repeat(crowd[0])),
        "All of them in turn": partial(cost, in_order),
        "The same, after a change to one": after_a_change,
    }
    costs = dict(zip(measures, in_turns(measures.values(), rounds), strict=True))
    costs["Each one's first request since the start"] = [first] * rounds
    rows = [
        (name, f"{median(us):,.0f}", f"{median(map(truediv, us, costs['Bare relay'])):.2f}x")
        for name, us in costs.items()
    ]
    title = f"CPU per plain 1 KB request under two budgets, with {KEYS_A_TENANT} keys to a tenant"
    print_table(title, ("Keys", "µs", "Ratio"), rows)


def megabytes(gateway):
    return sum(process.memory_info().rss for process in gateway.tree) / 1e6


def console_load(gateway):
    """The gateway's CPU and the time, in ms, from opening the page to the signed-in overview."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        console = Console(browser.new_page(), gateway)
        began = time.perf_counter()
        cpu = sum(cpu_of(gateway, console.sign_in))
        if console.faults:
            raise RuntimeError(f"The console failed: {console.faults}")
        return cpu * 1000, (time.perf_counter() - began) * 1000


def around_requests(caller):
    gateway = caller.gateway
    figures = {"Memory after those requests, MB": megabytes(gateway)}
    gateway.stop()
    began = time.perf_counter()
    gateway.start()
    figures["Start until ready, ms"] = (time.perf_counter() - began) * 1000
    figures["CPU until then, ms"] = sum(map(cpu_clock, gateway.tree)) * 1000
    figures["Memory then, MB"] = megabytes(gateway)
    for route in ADMIN_ROUTES:
        get = partial(gateway.admin, "GET", route.format(tenant=caller.tenant_id))
        get().raise_for_status()
        cpu = median(sum(cpu_of(gateway, get)) for _ in range(9))
        figures[f"A page of `{route}`, ms of CPU"] = cpu * 1000
    if shutil.which("chromium"):
        cpu, wall = console_load(gateway)
        figures["The console's first load and sign-in, ms"] = wall
        figures["The gateway's CPU for that, ms"] = cpu
    return figures


def many_keys(rig, count, rounds):
    upstream = rig.script("upstream")
    sizes = (1, count // 100, count, count)
    [alone], few, stored, crowd = (populate(rig.gateway(upstream, "off").gateway, n) for n in sizes)
    requests(rig.relay(upstream), alone, few, stored, crowd, rounds)
    one, many = around_requests(alone), around_requests(crowd[0])
    rows = [(name, f"{one[name]:,.1f}", f"{many[name]:,.1f}") for name in one]
    print_table("With redaction off", ("Figure", "One key", f"{count:,} keys"), rows)


def command_line():
    commands = {
        "`nymgate --help`": [NYMGATE, "--help"],
        "Importing Typer and its help formatter": [sys.executable, "-c", "import typer.rich_utils"],
    }
    measures = [lambda command=command: cpu_of_command(command)[0] for command in commands.values()]
    costs = map(median, in_turns(measures, 5))
    rows = [(name, f"{cost * 1000:.0f}") for name, cost in zip(commands, costs, strict=True)]
    print_table("The command line", ("Command", "CPU, ms"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=20_000, help="0 skips them")
    parser.add_argument("--keys", type=int, default=100_000, help="0 skips them")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if options.values:
        with Rig() as rig:
            distinct_values(rig, options.values)
    if options.keys:
        with Rig() as rig:
            many_keys(rig, options.keys, options.rounds)
    command_line()


if __name__ == "__main__":
    main()
