"""A marked value anywhere in a request is masked, and only a GatewayError is ever raised.

Bodies follow the API's own shapes, so that they reach its deep places, and stray from them at will.
"""

import base64
import contextlib
import json

import msgspec

from nymgate.providers.translation import Translation, Untranslatable
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.validation import validated
from nymgate_middleware.wire.routes import MAIN_ROUTES
from nymgate_middleware.wire.shape import OneOf, Shape
from tests.support.engine import Literals, finish, identity, redactor
from tests.support.exchange import strings
from tests.support.samples import EMAIL, body_for

TEXT_FILE = "data:text/plain;base64,"
WORDS = [
    EMAIL,
    *("user", "assistant", "tool", "system", "text", "type", "content", "id", "url", "file"),
    *("properties", "required", "enum", "pattern", "$ref", "#/$defs/", "minLength", "format"),
    *(" ", "\n", '"', "\\", "{", "[", "data:", "data:,", "https://", "aGk=", "text/plain"),
]
TRANSLATED_TO = {"chat": ["messages"], "messages": ["chat"], "responses": ["chat", "messages"]}
ENGINE = redactor(Literals(EMAIL, category="EMAIL"))


class Bodies:
    def __init__(self, choices):
        self.choices = choices

    def text(self, levels=3):
        match self.choices.below(12):
            case 10 if levels:
                inner = json.dumps([self.choices.value(lambda: self.text(levels - 1), 1)])
                return inner.replace("@", "\\u0040") if self.choices.one_in(2) else inner
            case 11:
                return TEXT_FILE + base64.b64encode(EMAIL.encode()).decode()
            case 8 | 9:
                return self.choices.text(WORDS, most=4)
        return self.choices.pick(WORDS)

    def node(self, rule, depth):
        choices = self.choices
        if not depth or not isinstance(rule, Shape | OneOf) or choices.one_in(8):
            return choices.value(self.text)
        if choices.one_in(2):
            return choices.several(lambda: self.object(rule, depth - 1), 3)
        return self.object(rule, depth - 1)

    def object(self, rule, depth):
        choices, node = self.choices, {}
        while isinstance(rule, OneOf):
            kind, chosen = choices.pick([("other", rule.default), *rule.variants.items()])
            node |= {rule.by: {"type": kind, "data": self.text()}} if rule.by else {"type": kind}
            rule = chosen
        if "role" in rule.fields:
            node["role"] = choices.pick(["user", "assistant", "tool"])
        for _ in range(choices.below(5)):
            name = self.text() if choices.one_in(8) else choices.pick(list(rule.fields))
            node[name] = self.node(rule.fields.get(name), depth)
        return node

    def request(self, route):
        api = route.api
        body = body_for(route.path, "Hi") | self.object(api.request, 5)
        rule = api.request.fields[api.conversation]
        if isinstance(rule, Shape | OneOf):
            turns = self.choices.several(lambda: self.object(rule, 5), 3)
            body[api.conversation] = turns or body[api.conversation]
        return body


def check(choices):
    route = choices.pick(list(MAIN_ROUTES.values()))
    raw = msgspec.json.encode(Bodies(choices).request(route))
    body = msgspec.json.decode(raw)
    try:
        validated(body, route.api.required)
        finish(ENGINE.begin(identity()).mask(body, route.api, len(raw)))
    except GatewayError:
        return

    assert not any(EMAIL in text for text in strings(body)), (route.path, raw)
    for target in TRANSLATED_TO.get(route.api.name, ()):
        with contextlib.suppress(Untranslatable):
            Translation(route.api.name, target, body, default_max_tokens=100)
