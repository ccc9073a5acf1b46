"""What `nymgate serve` prints once it is ready: the first keys, and a call to paste."""

from typing import Any

from yarl import URL

from nymgate.config.secrets import admin_key
from nymgate.services import Services
from nymgate.storage.keys import KeyFields
from nymgate.storage.pages import Cursor
from nymgate.storage.schema import meta
from nymgate.storage.store import Store

_MINTED = """
These keys are shown only this once.

  Data key, for clients:         {data}
  Root key, for administration:  {root}
"""
_NOT_MINTED = """
Make a key with `nymgate keys create NAME`.
"""
_SNIPPET = """
Nymgate is ready at {url}
{keys}
See what a provider would receive:

  curl {url}/v1/chat/completions -H "Authorization: Bearer {data}" \\
    -d '{{"model": "echo", "messages": [{{"role": "user", "content": "Write to Ilse Varga at ilse@example.com"}}]}}'

Point a client at it:

  from openai import OpenAI
  client = OpenAI(base_url="{url}/v1", api_key="{data}")
"""  # noqa: E501


async def welcome(services: Services, address: tuple[Any, ...]) -> None:
    store, data, keys = services.store, "$NYMGATE_KEY", _NOT_MINTED
    if admin_key() is None and await _first_to_mint(store):
        tenant = await store.tenants.named_or_default()
        data = (await store.keys.create(tenant.id, KeyFields(name="first"))).secret
        root = (await store.keys.create(None, KeyFields(name="root", plane="admin"))).secret
        keys = _MINTED.format(data=data, root=root)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0])
    url = URL.build(scheme="http", host=host, port=address[1])
    print(_SNIPPET.format(url=url, keys=keys, data=data), flush=True)


async def _first_to_mint(store: Store) -> bool:
    if (await store.keys.list(Cursor(1), tenant_id=None)).data:
        return False
    # Replicas that start together all see a store without a root key.
    claim = store.database.insert(meta).values(name="first_keys", value="minted")
    claim = claim.on_conflict_do_nothing()
    return bool(await store.database.run(lambda db: db.scalar(claim.returning(meta.c.name))))
