"""What one call has run up so far."""

from collections.abc import Awaitable, Callable

import msgspec
from starlette.types import Scope

from nymgate_middleware.call import Call
from nymgate_middleware.meter.estimate import prompt_tokens
from nymgate_middleware.meter.output import is_billed
from nymgate_middleware.meter.row import MAX_NANODOLLARS, MAX_TOKENS, Row
from nymgate_middleware.routing.candidate import Price
from nymgate_middleware.wire.api import Usage

SCOPE_KEY = "nymgate.tab"

# The provider took the prompt and set to work, and bills it though no answer came.
_BILLED_FAILURES = ("timeout", "stalled")
_SILENT_FAILURES = (*_BILLED_FAILURES, "connection", "bad_answer")


class Tab(msgspec.Struct):
    call: Call
    row: Row
    # The tokens that the provider keeps for this call and adds to its prompt, where known.
    context: int | None = None
    usage: Usage = msgspec.field(default_factory=Usage)
    served: bool = False
    # Set by the budget, and awaited just before the row is written.
    settle: Callable[[], Awaitable[None]] | None = None
    _attempts_seen: int = 0

    def estimated_prompt(self) -> int:
        return prompt_tokens(self.call.body) + (self.context or 0)

    def charge(self, price: Price | None, usage: Usage, *, estimated: bool = False) -> None:
        row, total = self.row, self.usage
        total.prompt += usage.prompt
        total.completion += usage.completion
        total.cached += usage.cached
        total.cache_write += usage.cache_write
        total.reasoning += usage.reasoning
        before = row.nanodollars or 0
        bill(row, total, before + price.nanodollars(usage) if price else before or None)
        row.estimated = row.estimated or estimated

    def charge_failures(self) -> None:
        """Charge for the attempts that have failed since this was last called."""
        call = self.call
        fresh, self._attempts_seen = call.attempts[self._attempts_seen :], len(call.attempts)
        if not is_billed(call):
            return
        prices = {(c.provider, c.model): c.price for c in call.candidates}
        for attempt in fresh:
            if attempt.status is None and attempt.failure not in _SILENT_FAILURES:
                continue  # The candidate was skipped.
            price = prices.get((attempt.provider, attempt.model))
            if call.usage:
                self.charge(price, call.usage)
                call.usage = None
            elif attempt.failure in _BILLED_FAILURES:
                self.charge(price, Usage(self.estimated_prompt()), estimated=True)

    def between_attempts(self) -> bool:
        """Whether the last attempt to be sent has failed."""
        call = self.call
        last = call.candidate and (call.candidate.provider, call.candidate.model)
        return any((a.provider, a.model) == last for a in call.attempts[self._attempts_seen :])

    async def before_attempt(self) -> None:
        self.charge_failures()

    def presumed(self, prompt: int, output: int, nanodollars: int | None) -> Row:
        """The row that stands if the process dies before the call ends."""
        row = msgspec.structs.replace(self.row)
        row.prompt_tokens, row.completion_tokens = prompt, output
        row.nanodollars, row.estimated = nanodollars, True
        return row


def bill(row: Row, usage: Usage, nanodollars: int | None) -> None:
    row.prompt_tokens = usage.prompt
    row.completion_tokens = usage.completion
    row.cached_tokens = usage.cached
    row.cache_write_tokens = usage.cache_write
    row.reasoning_tokens = usage.reasoning
    row.nanodollars = nanodollars and min(nanodollars, MAX_NANODOLLARS)
    parts = usage.cached + usage.cache_write + usage.reasoning
    if usage.prompt + usage.completion + parts > MAX_TOKENS:
        for name in Row.__struct_fields__:
            if name.endswith("_tokens"):
                setattr(row, name, min(getattr(row, name), MAX_TOKENS))


def tab_of(scope: Scope) -> Tab | None:
    return scope.get(SCOPE_KEY)
