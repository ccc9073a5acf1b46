"""One model at one provider, which a call may be sent to, and what it costs."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Protocol

import msgspec

from nymgate_middleware.routing.keys import KeyPool
from nymgate_middleware.wire.api import Usage

Capability = Literal["chat", "embeddings", "tools", "vision", "reasoning", "structured_output"]

# Stands in metrics for every provider that belongs to one tenant.
TENANTS_OWN = "(tenant)"

_Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Rates(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """US dollars per million tokens. A cache rate that is not given is the plain input's."""

    input: _Dollars
    output: _Dollars = 0
    cached_input: _Dollars | None = None
    cache_write: _Dollars | None = None
    cache_write_long: _Dollars | None = None


class LongContext(Rates, frozen=True, kw_only=True):
    """The rates of a whole call whose prompt has more than `above` tokens."""

    above: Annotated[int, msgspec.Meta(ge=1)]


class Price(Rates, frozen=True):
    long_context: tuple[LongContext, ...] = ()

    def nanodollars(self, usage: Usage) -> int:
        """Rounded up. Reasoning is billed as the output that it is a part of."""
        rates: Rates = self
        if self.long_context:
            reached = (tier for tier in self.long_context if usage.prompt > tier.above)
            rates = max(reached, key=lambda tier: tier.above, default=self)
        read = rates.input if rates.cached_input is None else rates.cached_input
        write = rates.input if rates.cache_write is None else rates.cache_write
        write_long = write if rates.cache_write_long is None else rates.cache_write_long
        written = max(usage.cache_write, usage.cache_write_long)
        # A millionth of a dollar per million tokens is a picodollar a token.
        picodollars = (
            max(0, usage.prompt - usage.cached - written) * round(rates.input * 1e6)
            + usage.completion * round(rates.output * 1e6)
            + usage.cached * round(read * 1e6)
        )
        if written:
            picodollars += (written - usage.cache_write_long) * round(write * 1e6)
            picodollars += usage.cache_write_long * round(write_long * 1e6)
        return -(-picodollars // 1000)


class Upstream(Protocol):
    """A provider, as far as the layers know it."""

    keys: KeyPool


@dataclass(frozen=True, slots=True)
class Candidate:
    provider: str
    model: str
    kind: str
    # Inside the operator's boundary.
    trusted: bool = False
    # A runtime on the operator's own hardware.
    local: bool = False
    # False for `echo`, whose whole purpose is to show the pseudonyms.
    restored: bool = True
    # The tier that it was reached through.
    tier: str | None = None
    # Each is None where nobody has said.
    price: Price | None = None
    context_window: int | None = None
    max_output: int | None = None
    capabilities: frozenset[Capability] = frozenset()
    # The tenant whose own provider this is.
    owner: str | None = None
    # Held rather than looked up, so that a call ends at the address whose trust it was judged by.
    upstream: Upstream | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def label(self) -> str:
        """Its provider in metrics, where the configuration bounds the values."""
        return TENANTS_OWN if self.owner else self.provider

    @property
    def private(self) -> bool:
        """Whether privacy mode allows it."""
        return self.local or self.trusted
