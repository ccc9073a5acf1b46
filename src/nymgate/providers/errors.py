"""Reads a provider's failure, in any of the shapes that they come in."""

import email.utils
import re
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from nymgate.providers.provider import Provider
from nymgate_middleware.call import Call
from nymgate_middleware.errors import error_type
from nymgate_middleware.routing.failure import Failure, UpstreamError
from nymgate_middleware.wire.routes import error_envelope

_MAX_WORDING = 4000
_OUT_OF_CREDIT = re.compile(rb"insufficient_quota|credit_balance|spend_limit|usage_limit_exceeded")
_INVALID_GEMINI_KEY = re.compile(rb'"reason":\s*"API_KEY_INVALID"')
_MISSING_MODEL = re.compile(r"model.{0,200}(not found|does not exist)", re.IGNORECASE)
_STATUS_OF_TYPE = {"rate_limit_error": 429, "overloaded_error": 529, "invalid_request_error": 400}


def failure_of(
    call: Call, provider: Provider, status: int, raw: bytes, headers: Mapping[str, str] = {}
) -> UpstreamError:
    """`status` is 200 for an error that came inside an answer or a stream."""
    assert call.route is not None and call.candidate is not None
    raw = provider.scrubbed(raw)
    try:
        body = msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        body = None
    error = _innermost(body)
    if status == 200:
        code = error.get("code")
        known = _STATUS_OF_TYPE.get(str(error.get("type")), status)
        status = code if isinstance(code, int) and 400 <= code < 600 else known
    wording = _wording(error) or f"The provider answered {status} without an explanation."

    failure = _classify(status, raw)
    if status == 404 and provider.flavour.local and _MISSING_MODEL.search(wording):
        return UpstreamError(
            "model_missing", missing_model(provider, call.candidate.model), status=404
        )
    if call.translated or not (isinstance(body, dict) and body.get("error") is error):
        details = {"code": error.get("code"), "param": error.get("param"), "request_id": call.id}
        described = {"message": wording, "type": error_type(status), **details}
        body = error_envelope(call.route.path, described)
    return UpstreamError(failure, wording, status=status, body=body, retry_after=_wait(headers))


def missing_model(provider: Provider, model: str) -> str:
    command = provider.flavour.install_command
    fix = f"Run `{command.format(model=model)}` there." if command else "Load it there."
    return f"The provider `{provider.name}` does not have the model `{model}`. {fix}"


def _classify(status: int, raw: bytes) -> Failure:
    if status in (401, 402) or (status == 429 and _OUT_OF_CREDIT.search(raw)):
        return "key_rejected"
    if status == 400 and _INVALID_GEMINI_KEY.search(raw):
        return "key_rejected"
    if status == 429:
        return "throttled"
    if status == 408:
        return "timeout"
    if 300 <= status < 400:
        return "bad_answer"
    return "refused" if 400 <= status < 500 else "server_error"


def _innermost(body: Any) -> dict[str, Any]:
    """Gemini wraps its error in a list, and Groq in an object. Mistral does not wrap it."""
    if isinstance(body, list) and body:
        body = body[0]
    for wrapper in ("x_groq", "response", "error"):
        if isinstance(body, dict) and isinstance(body.get(wrapper), dict):
            body = body[wrapper]
    return body if isinstance(body, dict) else {}


def _wording(error: dict[str, Any]) -> str:
    said = error.get("message") or error.get("error") or error.get("detail") or ""
    return (said if isinstance(said, str) else msgspec.json.encode(said).decode())[:_MAX_WORDING]


def _wait(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "")):
            return float(value) / per_second
    try:
        date = email.utils.parsedate_tz(headers.get("retry-after", ""))
        return max(0, email.utils.mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
