"""What a request says about the length and number of its answers, in each API."""

from nymgate_middleware.call import Call
from nymgate_middleware.wire.api import count

# The fields that limit an answer's tokens. The first is the one that every model takes.
_LIMIT_FIELDS = {
    "/v1/chat/completions": ("max_completion_tokens", "max_tokens"),
    "/v1/completions": ("max_tokens",),
    "/v1/messages": ("max_tokens",),
    "/v1/responses": ("max_output_tokens",),
}
_UNBILLED = frozenset(
    {"/v1/moderations", "/v1/messages/count_tokens", "/v1/responses/input_tokens"}
)


def is_billed(call: Call) -> bool:
    """Whether providers charge for the route."""
    return call.resource is None and call.route is not None and call.route.path not in _UNBILLED


def limit_fields(call: Call) -> tuple[str, ...]:
    return _LIMIT_FIELDS.get(call.route.path, ()) if call.route else ()


def output_limit(call: Call) -> int | None:
    """None if the request leaves it open, as some runtimes' -1 does."""
    if call.route and call.route.api.name == "embeddings":
        return 0
    limit = 0
    for name in limit_fields(call):
        if call.body.get(name) is not None:
            # Where two fields disagree, the provider may follow either.
            if not (given := count(call.body, name)):
                return None
            limit = max(limit, given)
    return limit or None


def limit_output(call: Call, tokens: int) -> None:
    name, *others = limit_fields(call)
    for other in others:
        call.body.pop(other, None)
    call.body[name] = tokens
    call.raw = None


def choices(call: Call) -> int:
    """How many answers the provider writes and bills, each up to the limit."""
    body = call.body
    each = (
        max(1, count(body, "n"), count(body, "best_of")) if "n" in body or "best_of" in body else 1
    )
    prompts = body.get("prompt")
    # A list of numbers is one prompt, in token ids.
    if type(prompts) is list and any(type(prompt) is not int for prompt in prompts):
        return each * len(prompts)
    return each
