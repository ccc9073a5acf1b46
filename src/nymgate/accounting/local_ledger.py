"""Budget counters in the process."""

import time
from collections.abc import Callable, Mapping, Sequence

from nymgate.accounting.ledgers import Load, Total
from nymgate_middleware.budget.caps import NOTHING, Amounts, Ceiling
from nymgate_middleware.budget.ledger import Account, Balance, Decide, Hold, minus, plus
from nymgate_middleware.budget.windows import start_of
from nymgate_middleware.meter.row import Row

# Beyond these, the counters that hold nothing are dropped. The store has what they knew.
_ACCOUNTS_KEPT = 400_000


class LocalLedger:
    def __init__(self, load: Load, presume: Callable[[Row], None]) -> None:
        """`presume` notes a hold's row where it outlives the process."""
        self._load = load
        self._presume = presume
        self._balances: dict[Account, Balance] = {}
        self._holds: dict[str, list[Balance]] = {}
        self._swept = 0

    async def reserve(
        self, accounts: Sequence[Account], ceilings: Sequence[Ceiling], decide: Decide
    ) -> tuple[Hold, Sequence[Balance]]:
        while True:
            try:
                balances = [self._balances[account] for account in accounts]
                break
            except KeyError:
                await self._load(accounts)
        hold = decide(balances)
        for balance in balances:
            balance.held = plus(balance.held, hold.amounts)
        self._holds[hold.id] = balances
        self._presume(hold.presumed)
        return hold, balances

    async def settle(self, hold: Hold, spent: Amounts) -> Sequence[Balance]:
        balances = self._holds.pop(hold.id)
        for balance in balances:
            balance.held = minus(balance.held, hold.amounts)
            balance.spent = plus(balance.spent, spent)
        return balances

    def may_count(self, account: Account) -> bool:
        return account in self._balances

    async def missing(self, accounts: Sequence[Account]) -> list[Account]:
        return [account for account in accounts if account not in self._balances]

    async def catch_up(self, totals: Mapping[Account, Total], *, create: bool) -> None:
        for account, total in totals.items():
            if balance := self._balances.get(account):
                own = minus(balance.spent, total.refund)
                requests, tokens, cost = map(max, own, total.spent)
                balance.spent = requests, tokens, cost
            elif create:
                self._balances[account] = Balance(total.spent)

    async def maintain(self) -> None:
        today = start_of("day", int(time.time()))
        if today != self._swept or len(self._balances) > _ACCOUNTS_KEPT:
            crowded, self._swept = len(self._balances) > _ACCOUNTS_KEPT, today
            self._balances = {
                account: balance
                for account, balance in self._balances.items()
                if balance.held != NOTHING
                or (not crowded and account[0] == start_of(account[1], today))
            }
