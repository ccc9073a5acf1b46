"""`nymgate keys`. It works on the store, and a running gateway follows within a second."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from nymgate.cli.audited import audited
from nymgate.cli.boot import with_store
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_json, print_rows, wants_json

if TYPE_CHECKING:
    from nymgate.storage.store import Store

app = typer.Typer(help="Create, list and revoke keys.", no_args_is_help=True)

_MAX_DAYS = 36_500

Tenant = Annotated[str | None, typer.Option(help="A tenant's name or id.")]


@app.command()
def create(
    name: str,
    tenant: Tenant = None,
    admin: Annotated[bool, typer.Option("--admin", help="A key to administer the tenant.")] = False,
    root: Annotated[bool, typer.Option("--root", help="A key to administer everything.")] = False,
    days: Annotated[float | None, typer.Option(help="Days until it expires.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="A name that it may ask for.")] = None,
    user: Annotated[str | None, typer.Option(help="The one end user that it is for.")] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Create a key, in the tenant `default` unless one is given. Its secret is shown once."""
    from nymgate.storage.keys import KeyFields, NewKey
    from nymgate_middleware.validation import validated

    if root and tenant:
        raise typer.BadParameter("a root key has no tenant. Use --admin.", param_hint="--tenant")
    if days is not None and not 0 < days <= _MAX_DAYS:
        problem = f"must be over 0 and at most {_MAX_DAYS}. Without it, a key never expires."
        raise typer.BadParameter(problem, param_hint="--days")
    if (admin or root) and (model or user):
        problem = "an admin key calls no model. Make a data key for that."
        raise typer.BadParameter(problem, param_hint="--model" if model else "--user")
    given = {
        "name": name,
        "plane": "admin" if admin or root else "data",
        "expires_at": None if days is None else int(time.time() + days * 86_400),
        "models": model,
        "user": user,
    }
    fields = validated(given, KeyFields)

    async def work(store: "Store") -> NewKey:
        if root:
            return await store.keys.create(None, fields)
        owner = await store.tenants.named_or_default(tenant)
        return await store.keys.create(owner.id, fields)

    made = audited(config, "create_admin_key" if root else "create_key", work)
    if wants_json(as_json):
        print_json(made)
    else:
        print(f"Created {made.key.id}. Its secret is shown only this once:\n\n  {made.secret}\n")


@app.command("list")
def list_keys(tenant: Tenant = None, as_json: AsJson = False, config: Config = None) -> None:
    """List keys, revoked ones included."""
    from nymgate.storage.keys import Key
    from nymgate.storage.pages import Cursor

    async def work(store: "Store") -> list[Key]:
        having = {"tenant_id": (await store.tenants.get(tenant)).id} if tenant else {}
        return (await store.keys.list(Cursor(sys.maxsize - 1), **having)).data

    columns = ("id", "name", "plane", "prefix", "tenant_id", "expires_at", "revoked_at")
    print_rows(with_store(config, work), columns, as_json, "No keys yet.")


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="The `id` in `nymgate keys list`.")],
    config: Config = None,
) -> None:
    """Revoke a key for good."""

    async def work(store: "Store") -> object:
        await store.keys.revoke(key_id)
        return await store.keys.get(key_id)

    audited(config, "revoke_key", work)
    print(f"Revoked {key_id}.", file=sys.stderr)
