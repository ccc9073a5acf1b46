"""The configured channels whose key is a tenant's."""

import msgspec

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.channels.host import Hosted, no_such_channel
from nymgate.storage.pages import Page

ROUTES = Operations()


class ChannelView(msgspec.Struct):
    id: str
    kind: str
    key_id: str
    model: str
    senders: list[str]


@ROUTES.add("GET", "/tenants/{tenant}/channels")
async def list_channels(admin: Admin, query: Paging) -> Page[ChannelView]:
    connected = await _connected(admin)
    views = [_view(connected[name]) for name in sorted(connected) if name > (query.after or "")]
    return query.cursor.page(views)


@ROUTES.add("DELETE", "/tenants/{tenant}/channels/{name}")
async def disconnect_channel(admin: Admin) -> None:
    """It stays silent until the configuration gives it another key."""
    if not (hosted := (await _connected(admin)).get(admin.params["name"])):
        raise no_such_channel()
    await admin.services.channels.disconnect(hosted)


async def _connected(admin: Admin) -> dict[str, Hosted]:
    channels = admin.services.channels
    return {
        name: hosted
        for name, hosted in channels.hosted.items()
        if hosted.identity.tenant == admin.tenant.id and await channels.is_connected(hosted)
    }


def _view(hosted: Hosted) -> ChannelView:
    settings = hosted.channel.settings
    senders = [str(sender) for sender in settings.senders]
    return ChannelView(hosted.name, settings.kind, hosted.identity.key_id, settings.model, senders)
