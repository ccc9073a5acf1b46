"""`nymgate tenants`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import typer

from nymgate.cli.audited import audited
from nymgate.cli.boot import with_store
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_json, print_rows, wants_json

if TYPE_CHECKING:
    from nymgate.storage.tenants import Tenant

app = typer.Typer(help="Create, list and suspend tenants.", no_args_is_help=True)

_COLUMNS = ("id", "name", "status", "created_at")


@app.command()
def create(name: str, as_json: AsJson = False, config: Config = None) -> None:
    """Create a tenant."""
    from nymgate.storage.tenants import TenantFields
    from nymgate_middleware.validation import validated

    fields = validated({"name": name}, TenantFields)
    _show(audited(config, "create_tenant", lambda store: store.tenants.create(fields)), as_json)


@app.command("list")
def list_tenants(as_json: AsJson = False, config: Config = None) -> None:
    """List tenants."""
    from nymgate.storage.pages import Cursor

    page = with_store(config, lambda store: store.tenants.list(Cursor(sys.maxsize - 1)))
    print_rows(page.data, _COLUMNS, as_json, "No tenants yet.")


@app.command()
def suspend(tenant: str, as_json: AsJson = False, config: Config = None) -> None:
    """Refuse all of a tenant's keys until it is resumed."""
    _show(_set_status(tenant, "suspended", config), as_json)


@app.command()
def resume(tenant: str, as_json: AsJson = False, config: Config = None) -> None:
    """Accept a suspended tenant's keys again."""
    _show(_set_status(tenant, "active", config), as_json)


def _set_status(name: str, status: Literal["active", "suspended"], config: Path | None) -> "Tenant":
    from msgspec.structs import replace

    return audited(
        config,
        "update_tenant",
        lambda store: store.tenants.update(name, lambda old: replace(old, status=status)),
    )


def _show(tenant: "Tenant", as_json: bool) -> None:
    if wants_json(as_json):
        print_json(tenant)
    else:
        print_rows([tenant], _COLUMNS, as_json, "")
