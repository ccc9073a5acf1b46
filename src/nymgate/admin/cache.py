"""A tenant's response cache."""

import msgspec

from nymgate.admin.operation import Admin, Operations

ROUTES = Operations()


class Flushed(msgspec.Struct):
    tenant_id: str
    flushed: bool = True


@ROUTES.add("POST", "/tenants/{tenant}/cache/flush", status=200)
async def flush_cache(admin: Admin) -> Flushed:
    """Drops the tenant's cached answers: here at once, and on every replica within 2 s."""
    await admin.services.answers.flush(admin.tenant.id)
    return Flushed(admin.tenant.id)
