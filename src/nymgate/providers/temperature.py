"""The `pipeline` tier pins temperature 0, where the model takes it."""

from dataclasses import replace

from nymgate_middleware.call import Call

_SAMPLED = ("chat", "responses", "messages", "completions")
_REASONING = ("thinking", "reasoning", "reasoning_effort")
_OLD_ANTHROPIC = b"2023-06-01"


def is_pinned(call: Call) -> bool:
    assert call.route is not None and call.candidate is not None
    return call.candidate.tier == "pipeline" and call.route.main and call.route.api.name in _SAMPLED


def circumstances(call: Call) -> tuple[bool, bool]:
    """What, beside the model, decides whether a temperature is accepted."""
    version = call.headers.get(b"anthropic-version", _OLD_ANTHROPIC)
    return version == _OLD_ANTHROPIC, any(call.body.get(name) for name in _REASONING)


def with_temperature(call: Call, *, accepted: bool) -> Call:
    body = {name: value for name, value in call.body.items() if name != "temperature"}
    return replace(call, body={**body, "temperature": 0} if accepted else body, raw=None)
