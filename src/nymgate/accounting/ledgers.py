"""What the two ledgers, in the process and in Redis, have in common.

A counter starts from the store's total, and is raised to it again after each write. A call is
settled before its row is journalled, so the total never holds what a counter has yet to add: a
counter that missed a call catches up, and none counts a call twice.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from nymgate_middleware.budget.caps import NOTHING, Amounts
from nymgate_middleware.budget.ledger import Account, Ledger


class Total(NamedTuple):
    spent: Amounts
    # By how much estimates have turned out too high.
    refund: Amounts = NOTHING


# Has the counters of these accounts started.
Load = Callable[[Sequence[Account]], Awaitable[None]]


class Counters(Ledger, Protocol):
    def may_count(self, account: Account) -> bool:
        """False if the account surely has no counter. It is asked from the store's thread."""

    async def missing(self, accounts: Sequence[Account]) -> list[Account]: ...

    async def catch_up(self, totals: Mapping[Account, Total], *, create: bool) -> None: ...

    async def maintain(self) -> None: ...
