"""The redaction engine around a detector that finds exactly what a test tells it to."""

import re

from nymgate_middleware.identity import Identity
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.redaction.settings import InstanceRedaction, TenantRedaction


class Literals:
    """Finds these strings anywhere, or with `after` only where that precedes them."""

    version = "1"

    def __init__(self, *values, category="PERSON", after="", distinctive=True):
        self.values, self.category, self.after = values, category, after
        self.distinctive = distinctive
        self.calls = []

    async def detect(self, texts, categories, tenant):
        self.calls.append(list(texts))
        return [self.find(text) for text in texts]

    def find(self, text):
        return [
            Finding(*match.span(1), self.category, self.distinctive)
            for value in self.values
            for match in re.finditer(f"{re.escape(self.after)}({re.escape(value)})", text)
        ]


class MemoryRecords(dict):
    shared = False

    async def get(self, keys, changing=False):
        return {key: self[key] for key in keys if key in self}

    def put(self, tenant, key, value):
        self[key] = value

    async def flush(self):
        pass


def redactor(detector, secret=b"a secret for tests", **settings):
    policy = Policy(InstanceRedaction(**settings))
    return Redactor(policy, detector, Keyring(secret), MemoryRecords(), Metrics())


def identity(tenant="acme", **settings):
    return Identity("key", "key", "data", tenant, redaction=TenantRedaction(**settings))


def finish(coroutine):
    """Runs a coroutine that never has to wait, without the cost of an event loop."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("it waited")


def mask(engine, text, who=None):
    """The masked text, and the exchange that can restore it."""
    exchange = engine.begin(who or identity())
    return finish(exchange.mask_text(text))[0], exchange


def shape_of(text):
    """`text` with each pseudonym reduced to its category, as in `<PERSON>`."""
    return re.sub(r"([A-Z][A-Z_]*)_[a-z0-9]{8}", r"<\1>", text)
