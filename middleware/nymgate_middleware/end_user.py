"""Which end user a call is made for."""

from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError


def end_user(call: Call) -> str | None:
    if call.identity and call.identity.user:
        return call.identity.user
    if header := call.headers.get(b"x-nymgate-user"):
        try:
            return header.decode()
        except UnicodeDecodeError:
            message = "X-Nymgate-User must be UTF-8. Else name the user in the body."
            raise GatewayError("invalid_request", message, param="X-Nymgate-User") from None
    body = call.body
    metadata = body.get("metadata")
    named = (
        body.get("safety_identifier")
        or body.get("user")
        or (type(metadata) is dict and metadata.get("user_id"))
    )
    return str(named) if named else None
