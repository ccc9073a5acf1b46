"""Turns a call into the request that one provider receives."""

import re
from urllib.parse import parse_qsl, quote, urlencode

import msgspec

from nymgate.providers.limits import ModelLimits
from nymgate.providers.provider import Provider
from nymgate.providers.translation import Translation, Untranslatable
from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.failure import Unservable
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.routes import MAIN_ROUTES, Route
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import without

# Anthropic needs a limit where the client gave none, and thinking counts towards it.
DEFAULT_MAX_TOKENS = 16_000

# No other header or query parameter leaves, nor one of these that holds more than protocol words.
_HEADERS = (b"anthropic-version", b"anthropic-beta", b"openai-beta")
_QUERY = frozenset(
    {"beta", "stream", "include", "include[]", "include_obfuscation", "starting_after"}
) | {"after", "limit", "order"}
_is_words = re.compile(r"[\w.=-]*(, ?[\w.=-]+)*", re.ASCII).fullmatch

_TRANSLATED_TO = {"chat": ("messages",), "messages": ("chat",), "responses": ("chat", "messages")}
_STORED_STATE = ("previous_response_id", "conversation", "background")


class Outbound(msgspec.Struct):
    route: Route
    path: str
    headers: dict[str, str]
    body: Json
    content: bytes
    streamed: bool
    translation: Translation | None

    @property
    def api(self) -> Api:
        return self.route.api


def prepare(call: Call, provider: Provider, query: bytes, limits: ModelLimits | None) -> Outbound:
    assert call.route is not None and call.candidate is not None
    route = _route_at(provider, call.route)
    path = provider.flavour.api_path + route.path.removeprefix("/v1")
    body, translation, headers, parameters = without(call.body, call.withheld), None, {}, []
    if route is call.route:
        headers = _forwarded_headers(call)
        parameters = _forwarded_query(query) if query else []
        _check_state(provider, route, body)
    if call.resource:
        path = path.format(id=quote(call.resource, safe=""))
    elif body.get("model") != call.candidate.model:
        body = {**body, "model": call.candidate.model}
    if route is not call.route:
        translation = _translation(call.route.api, route.api, body)
        body = limits.fit(translation.request) if limits else translation.request
    if not call.resource:
        body = _in_dialect(provider, route.api, body)
    return Outbound(
        route,
        f"{path}?{urlencode(parameters)}" if parameters else path,
        headers,
        body,
        call.payload() if body is call.body else msgspec.json.encode(body),
        bool(body.get("stream")) or ("stream", "true") in parameters,
        translation,
    )


def _route_at(provider: Provider, route: Route) -> Route:
    if route.api.name in provider.apis:
        return route
    for target in _TRANSLATED_TO.get(route.api.name, ()) if route.main else ():
        if target in provider.apis:
            return MAIN_ROUTES[target]
    message = f"The provider `{provider.name}` has nothing like {route.path}. Choose another model."
    raise Unservable(GatewayError("not_supported", message, param="model"))


def _translation(client: Api, provider: Api, body: Json) -> Translation:
    try:
        return Translation(client.name, provider.name, body, default_max_tokens=DEFAULT_MAX_TOKENS)
    except Untranslatable as error:
        raise Unservable(GatewayError("invalid_request", str(error), param=error.field)) from None


def _check_state(provider: Provider, route: Route, body: Json) -> None:
    """A runtime that stores nothing ignores these fields, and answers without the history."""
    if route.api.name == "responses" and not provider.flavour.stores:
        for name in _STORED_STATE:
            if body.get(name):
                message = (
                    f"The provider `{provider.name}` stores nothing, so `{name}` cannot work. "
                    "Send the whole conversation in `input`."
                )
                raise Unservable(GatewayError("invalid_request", message, param=name))


def _in_dialect(provider: Provider, api: Api, body: Json) -> Json:
    flavour = provider.flavour
    renamed = flavour.renamed if api.name == "chat" else {}
    if not (flavour.rejected.isdisjoint(body) and renamed.keys().isdisjoint(body)):
        body = {renamed.get(k, k): value for k, value in body.items() if k not in flavour.rejected}
    adjust = flavour.adjust.get(api.name)
    return adjust(body) if adjust else body


def _forwarded_headers(call: Call) -> dict[str, str]:
    given = (
        (name, call.headers[name].decode("latin-1")) for name in _HEADERS if name in call.headers
    )
    return {name.decode(): value for name, value in given if _is_words(value)}


def _forwarded_query(query: bytes) -> list[tuple[str, str]]:
    given = parse_qsl(query.decode("latin-1"))
    return [(name, value) for name, value in given if name in _QUERY and _is_words(value)]
