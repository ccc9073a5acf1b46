"""What the budget needs of its counters."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import msgspec

from nymgate_middleware.budget.caps import NOTHING, Amounts, Ceiling, Holder
from nymgate_middleware.budget.windows import Window, start_of
from nymgate_middleware.meter.row import Row

# The window's start and its name, the tenant, and the kind and name of whoever spends.
Account = tuple[int, str, str, str, str]


class Spender(NamedTuple):
    tenant: str
    key_id: str = ""
    user_hash: str | None = None

    def account(self, holder: Holder, window: Window, now: int) -> Account:
        start = start_of(window, now)
        if holder == "user":
            return (start, window, self.tenant, *user_account(self.key_id, self.user_hash))
        return start, window, self.tenant, holder, self.key_id if holder == "key" else ""


def user_account(key_id: str, user_hash: str | None) -> tuple[str, str]:
    """A key's calls that name no end user count as one user."""
    return ("user", user_hash) if user_hash else ("unnamed", key_id)


class Balance(msgspec.Struct, gc=False):
    spent: Amounts = NOTHING
    # Set aside for calls in flight.
    held: Amounts = NOTHING


class Hold(msgspec.Struct, gc=False):
    id: str
    amounts: Amounts
    # What must still be free under each enforced cap when the hold is placed.
    needs: Amounts
    # Charged if the process dies while the hold stands.
    presumed: Row
    # The limit to impose on the answer.
    output_limit: int | None = None


Decide = Callable[[Sequence[Balance]], Hold]


class Ledger(Protocol):
    async def reserve(
        self, accounts: Sequence[Account], ceilings: Sequence[Ceiling], decide: Decide
    ) -> tuple[Hold, Sequence[Balance]]:
        """Place the hold that `decide` makes of the balances, or let its refusal through.

        `decide` may be asked again if the balances have moved. Raises `service_unavailable` if
        they cannot be known.
        """

    async def settle(self, hold: Hold, spent: Amounts) -> Sequence[Balance] | None:
        """Gives the new balances, or None if the counters will only learn of it later."""


def plus(first: Amounts, second: Amounts) -> Amounts:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2]


def minus(first: Amounts, second: Amounts) -> Amounts:
    return first[0] - second[0], first[1] - second[1], first[2] - second[2]


def amounts_of(row: Row) -> Amounts:
    return row.requests, row.prompt_tokens + row.completion_tokens, row.nanodollars or 0
