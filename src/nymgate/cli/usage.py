"""`nymgate usage`. It reads the store, which is a moment behind a running gateway."""

import csv
import sys
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from nymgate.cli.boot import with_store
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_rows, wants_json

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from nymgate.accounting.reports import Reports
    from nymgate.storage.store import Store
    from nymgate_middleware.budget.windows import Window

_Line = dict[str, Any]

_PAGE = 5000
_ALL = sys.maxsize - 1
_SHOWN = ("requests", "prompt_tokens", "completion_tokens", "cost_usd")
# A spreadsheet runs a cell that starts so as a formula, full-width signs included.
_FORMULA_STARTS = tuple("\t\r=+-@＝＋－＠")


class Period(StrEnum):
    day = "day"
    month = "month"


class Grouping(StrEnum):
    tenant = "tenant"
    model = "model"
    provider = "provider"
    key = "key"
    user = "user"
    client_request_id = "client_request_id"
    request = "request"


def usage(
    tenant: Annotated[str | None, typer.Option(help="A tenant's name or id; else all.")] = None,
    window: Annotated[Period, typer.Option(help="A UTC calendar day or month.")] = Period.month,
    date: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d", "%Y-%m"], help="A date in the window; else today."),
    ] = None,
    group_by: Annotated[
        Grouping, typer.Option(help="`request` gives a line for each call.")
    ] = Grouping.tenant,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show or export requests, tokens and cost."""
    from nymgate.accounting.reports import Reports
    from nymgate.accounting.shapes import Request, Totals
    from nymgate.storage.pages import Cursor

    now = int((date.replace(tzinfo=UTC) if date else datetime.now(UTC)).timestamp())
    span: Window = "day" if window is Period.day else "month"
    if group_by is Grouping.request:
        columns = [name for name in Request.__struct_fields__ if name != "cursor"]
        named = ["created_at", "id", "model", "status"]
    else:
        named = [] if group_by is Grouping.tenant else [group_by.value]
        columns = ["tenant_id", *named, *Totals.__struct_fields__]

    async def lines(store: "Store") -> "AsyncIterator[_Line]":
        if tenant:
            tenants = [await store.tenants.get(tenant)]
        else:
            tenants = (await store.tenants.list(Cursor(_ALL))).data
        names = {each.id: each.name for each in tenants}
        reports, only = Reports(store.database), tenants[0].id if tenant else None
        if group_by is Grouping.request:
            found = _requests(reports, only, span, now)
        else:
            found = _groups(reports, only, span, now, group_by)
        async for line in found:
            # A deleted tenant's usage stays, without its name.
            yield {"tenant": names.get(line["tenant_id"]), **{c: line[c] for c in columns}}

    async def export(store: "Store") -> None:
        writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["tenant", *columns])
        async for line in lines(store):
            writer.writerow([_cell(name, line) for name in line])

    async def show(store: "Store") -> None:
        found = [line async for line in lines(store)]
        if not wants_json(as_json):
            for line in found:
                line["cost_usd"] = _cell("cost_usd", line)
        print_rows(found, ["tenant", *named, *_SHOWN], as_json, f"No usage in that {span}.")

    with_store(config, export if as_csv else show)


async def _groups(
    reports: "Reports", tenant: str | None, window: "Window", now: int, group_by: Grouping
) -> "AsyncIterator[_Line]":
    for tenant_id in [tenant] if tenant else await reports.tenants(window, now):
        for group in (await reports.breakdown(tenant_id, window, now, group_by, _ALL)).data:
            yield {"tenant_id": tenant_id, group_by.value: group.key, **msgspec.to_builtins(group)}


async def _requests(
    reports: "Reports", tenant: str | None, window: "Window", now: int
) -> "AsyncIterator[_Line]":
    from nymgate.storage.pages import Cursor
    from nymgate_middleware.budget.windows import end_of, start_of

    since, until, after = start_of(window, now), end_of(window, now), None
    while requests := (await reports.requests(tenant, Cursor(_PAGE, after), since, until)).data:
        for line in msgspec.to_builtins(requests):
            yield line
        after = requests[-1].cursor


def _cell(column: str, line: _Line) -> object:
    value = line[column]
    if column == "cost_usd" and value is not None:
        return "{}.{:09}".format(*divmod(line["cost_nanodollars"], 10**9))
    if column == "created_at":
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode() if value else ""
    if isinstance(value, str) and value.lstrip(" \n").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
