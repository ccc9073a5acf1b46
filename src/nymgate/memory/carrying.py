"""Finds the values that must stay masked when a call's text goes somewhere without it."""

import contextlib
from collections.abc import Sequence

import msgspec

from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.memory.context import Recalled
from nymgate_middleware.redaction.carried import Carried, Excerpt, values_of
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.redaction.scanner import Origin


async def about_to_be_masked(redactor: Redactor, call: Call) -> list[Carried]:
    """By a trial on a copy. The call itself then finds its texts in the span cache."""
    if not (call.route and (exchange := redactor.begin(call.identity))):
        return []
    await exchange.mask(msgspec.json.decode(call.payload()), call.route.api, call.size)
    return values_of(exchange.vault)


def masked_by(call: Call) -> list[Carried]:
    """A call to a trusted provider masks nothing, but its answer may repeat what was recalled."""
    return [*values_of(call.vault), *(v for values in call.carried.values() for v in values)]


def sendable(redactor: Redactor, call: Call, recalled: Sequence[Recalled]) -> list[Recalled]:
    """A blocked value, as a model or an operator may have written, would get the call refused."""
    if not (exchange := redactor.begin(call.identity)):
        return list(recalled)
    action = exchange.tenancy.policy.action
    return [
        one
        for one in recalled
        if all(action(value.category) != "block" for value in one.excerpt.carried)
    ]


async def excerpt_of(redactor: Redactor, call: Call, text: str, known: list[Carried]) -> Excerpt:
    """The text is scanned while it is whole, since it is about to be cut."""
    found: list[Carried] = []
    if exchange := redactor.begin(call.identity):
        subject = text, Origin.CALLER, 0
        # Whatever is cut from it is scanned again before it leaves.
        with contextlib.suppress(GatewayError):
            findings = (await exchange.tenancy.scanner.scan([subject]))[subject]
            found = [Carried(text[f.start : f.end], f.category, f.distinctive) for f in findings]
    return Excerpt.of(text, known + found)
