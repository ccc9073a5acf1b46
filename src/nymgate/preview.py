"""Shows a text or a request as a provider would receive it. No provider is called."""

import contextlib

from nymgate.proxy import outbound_for
from nymgate.services import Services
from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.redaction.layer import redact
from nymgate_middleware.routing.failure import Unservable
from nymgate_middleware.routing.resolve import resolve
from nymgate_middleware.validation import validated
from nymgate_middleware.wire.routes import ROUTES
from nymgate_middleware.wire.shape import Json

_ROUTES = {route.path: route for route in ROUTES if "{" not in route.path}


async def preview_text(services: Services, identity: Identity, text: str) -> Json:
    exchange = services.redactor.begin(identity)
    masked, findings = await exchange.mask_text(text) if exchange else (text, ())
    spans = [{"start": f.start, "end": f.end, "type": f.category} for f in findings]
    return {"text": masked, "spans": spans}


async def preview_body(
    services: Services, identity: Identity, path: str, body: Json, size: int
) -> Json:
    if not (route := _ROUTES.get(path)):
        message = f"`path` must be one of {', '.join(_ROUTES)}."
        raise GatewayError("invalid_request", message, param="path")
    validated({"model": "", **body}, route.api.required)
    call = Call("preview", {}, route, identity=identity, body=body, size=size)
    # Masking can be tried before any provider is set up.
    with contextlib.suppress(GatewayError):
        await resolve(services.router, call)
    exchange = await redact(services.redactor, call)
    preview = {"path": path, "body": body, "redacted": exchange.counts if exchange else {}}
    if not call.candidates:
        return preview
    call.candidate = call.candidates[0]
    try:
        outbound = outbound_for(call)
    except Unservable as error:
        raise error.refusal from None
    return preview | {"path": outbound.route.path, "body": outbound.body, "to": call.candidate.name}
