"""Which end user a call is made for."""

from nymgate_middleware.call import Call


def end_user(call: Call) -> str | None:
    if call.identity and call.identity.user:
        return call.identity.user
    if header := call.headers.get(b"x-nymgate-user"):
        return header.decode(errors="replace")
    body = call.body
    metadata = body.get("metadata")
    named = (
        body.get("safety_identifier")
        or body.get("user")
        or (type(metadata) is dict and metadata.get("user_id"))
    )
    return str(named) if named else None
