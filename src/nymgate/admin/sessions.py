"""A tenant's conversations: those of memory, the chat socket and channels."""

import msgspec

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.memory.address import Address, address_of, no_such_session, session_address
from nymgate.memory.sessions import Session, Transcript
from nymgate.memory.shapes import Label
from nymgate.storage.pages import Page

ROUTES = Operations()


# A misspelt filter is refused, since without it a DELETE would erase everyone's.
class Whose(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    key_name: Label | None = None
    user: Label | None = None
    session: Label | None = None


class SessionQuery(Paging):
    key_name: Label | None = None
    user: Label | None = None
    session: Label | None = None


async def settled(admin: Admin, whose: Whose | SessionQuery) -> Address:
    """The address, once the writes that are under way there have been made."""
    names = whose.key_name, whose.user, whose.session
    address = address_of(admin.services.store.keyring, admin.tenant.id, *names)
    await admin.services.memory.archive.writes.settle(address)
    return address


@ROUTES.add("GET", "/tenants/{tenant}/sessions")
async def list_sessions(admin: Admin, query: SessionQuery) -> Page[Session]:
    """Those whose recent turns have not expired."""
    return await admin.services.sessions.page(await settled(admin, query), query.cursor)


@ROUTES.add("DELETE", "/tenants/{tenant}/sessions")
async def delete_sessions(admin: Admin, query: Whose) -> None:
    """Erases the sessions that match, expired ones too, and all that is remembered from them."""
    address = await settled(admin, query)
    await admin.services.memory.archive.erase_sessions(address)


@ROUTES.add("GET", "/tenants/{tenant}/sessions/{id}")
async def get_session(admin: Admin) -> Transcript:
    return await admin.services.sessions.get(session_address(admin.tenant.id, admin.params["id"]))


@ROUTES.add("DELETE", "/tenants/{tenant}/sessions/{id}")
async def delete_session(admin: Admin) -> None:
    """Erases its turns, and all that is remembered from it."""
    address = session_address(admin.tenant.id, admin.params["id"])
    if not await admin.services.memory.archive.erase(address):
        raise no_such_session()
