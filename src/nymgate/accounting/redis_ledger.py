"""Budget counters in Redis: one round trip to reserve, and one to settle.

The budget decides on the balances last seen, and a script places the hold only if what it needs is
still free. So the rules are written once, and a second trip is needed only near a cap.
"""

import contextlib
import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence

import msgspec
from cachetools import LRUCache
from redis.asyncio import Redis, RedisError

from nymgate.accounting import redis_scripts as scripts
from nymgate.accounting.ledgers import Load, Total
from nymgate_middleware.budget.caps import NOTHING, Amounts, Ceiling
from nymgate_middleware.budget.ledger import Account, Balance, Decide, Hold
from nymgate_middleware.budget.windows import DAY
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.meter.row import Row

_ROUNDS = 20
_ACCOUNTS_A_SCRIPT = 500
_CAPPED = ("tenant", "key", "user", "unnamed")
_LIFETIME = {"day": 2 * DAY, "month": 32 * DAY}
# After an outage, living workers get this many turns to renew their leases.
_TURNS_OF_GRACE = 2

_answer = msgspec.json.Decoder(tuple[bool, list[list[int]] | None], strict=False).decode


class _Held(msgspec.Struct):
    """A hold as Redis keeps it, with all that another worker needs to end it."""

    id: str
    accounts: Sequence[Account]
    amounts: list[str]
    presumed: Row


def unreachable() -> GatewayError:
    message = "The counters do not answer, so a call that a limit or cap binds cannot be let in."
    return GatewayError("service_unavailable", message)


class RedisLedger:
    def __init__(
        self,
        redis: Redis,
        prefix: str,
        lease_seconds: float,
        load: Load,
        charge: Callable[[list[Row]], Awaitable[None]],
    ) -> None:
        """`charge` stores the presumed rows of holds whose worker has died."""
        self._redis = redis
        self._prefix = prefix
        self._lease = round(lease_seconds * 1000)
        self._load = load
        self._charge = charge
        self._read = redis.register_script(scripts.READ)
        self._reserve = redis.register_script(scripts.RESERVE)
        self._settle = redis.register_script(scripts.SETTLE)
        self._catch_up = redis.register_script(scripts.CATCH_UP)
        self._renew = redis.register_script(scripts.RENEW)
        self._spent: LRUCache[Account, Amounts] = LRUCache(50_000)
        self._living: dict[str, Sequence[Account]] = {}
        # Holds that may still stand in Redis, though their call is over.
        self._in_doubt: dict[str, Sequence[Account]] = {}
        self._turns_answered = 0

    async def reserve(
        self, accounts: Sequence[Account], ceilings: Sequence[Ceiling], decide: Decide
    ) -> tuple[Hold, Sequence[Balance]]:
        balances: list[Balance] | None
        try:
            hold = decide([Balance(self._spent.get(account, NOTHING)) for account in accounts])
        except GatewayError:
            # Only the real balances may refuse.
            hold = None
        try:
            for _ in range(_ROUNDS):
                placed, balances = await self._try(hold, accounts, ceilings)
                if balances is None:
                    await self._load(accounts)
                elif hold and placed:
                    return hold, balances
                else:
                    hold = decide(balances)
        except RedisError:
            raise unreachable() from None
        raise GatewayError("rate_limited", "Many calls are contending for one budget. Try again.")

    async def settle(self, hold: Hold, spent: Amounts) -> Sequence[Balance] | None:
        accounts = self._in_doubt[hold.id] = self._living.pop(hold.id)
        with contextlib.suppress(RedisError):
            answer = await self._settle(self._keys(accounts), [hold.id, *spent])
            self._in_doubt.pop(hold.id, None)
            return self._noted(accounts, answer)[1]
        return None

    def may_count(self, account: Account) -> bool:
        _, period, tenant, dimension, _ = account
        return dimension in _CAPPED and period in _LIFETIME and bool(tenant)

    async def missing(self, accounts: Sequence[Account]) -> list[Account]:
        async with self._redis.pipeline(transaction=False) as questions:
            for account in accounts:
                questions.exists(self._key(account))
            answers = await questions.execute()
        return [account for account, exists in zip(accounts, answers, strict=True) if not exists]

    async def catch_up(self, totals: Mapping[Account, Total], *, create: bool) -> None:
        rest = iter(totals.items())
        while some := dict(itertools.islice(rest, _ACCOUNTS_A_SCRIPT)):
            entries = [
                (
                    [str(amount) for amount in total.spent],
                    [str(-amount) for amount in total.refund],
                    start + _LIFETIME[period],
                )
                for (start, period, *_), total in some.items()
            ]
            try:
                await self._catch_up(
                    self._keys([*some]), [int(create), msgspec.json.encode(entries)]
                )
            except RedisError:
                raise unreachable() from None

    async def maintain(self) -> None:
        """Renew this worker's leases, and charge for the holds that nobody renews."""
        turns, self._turns_answered = self._turns_answered, 0
        expired = await self._renew(self._keys([]), [self._lease, *self._living])
        self._turns_answered = turns + 1
        if expired and turns >= _TURNS_OF_GRACE:
            dead = [msgspec.json.decode(held, type=_Held) for held in expired]
            await self._charge([held.presumed for held in dead])
            self._in_doubt.update({held.id: held.accounts for held in dead})
        for hold_id, accounts in list(self._in_doubt.items()):
            # Nothing is added here: the counters catch up with the call's row.
            await self._settle(self._keys(accounts), [hold_id, *NOTHING])
            self._in_doubt.pop(hold_id, None)

    async def _try(
        self, hold: Hold | None, accounts: Sequence[Account], ceilings: Sequence[Ceiling]
    ) -> tuple[bool, list[Balance] | None]:
        keys = self._keys(accounts)
        if hold is None:
            return self._noted(accounts, await self._read(keys))
        checks = [
            (position, cap.metric + 1, cap.hard - hold.needs[cap.metric])
            for position, ceiling in enumerate(ceilings, 1)
            for cap in ceiling.caps
            if ceiling.enforced and hold.needs[cap.metric]
        ]
        held = _Held(hold.id, accounts, [str(amount) for amount in hold.amounts], hold.presumed)
        encode = msgspec.json.encode
        try:
            answer = await self._reserve(keys, [hold.id, encode(held), self._lease, encode(checks)])
        except BaseException:
            self._in_doubt[hold.id] = accounts
            raise
        placed, balances = self._noted(accounts, answer)
        if placed:
            self._living[hold.id] = accounts
        return placed, balances

    def _noted(
        self, accounts: Sequence[Account], answer: bytes
    ) -> tuple[bool, list[Balance] | None]:
        placed, rows = _answer(answer)
        if rows is None:
            return placed, None
        balances = [Balance((r[0], r[1], r[2]), (r[3], r[4], r[5])) for r in rows]
        for account, balance in zip(accounts, balances, strict=True):
            self._spent[account] = balance.spent
        return placed, balances

    def _keys(self, accounts: Sequence[Account]) -> list[str]:
        return [f"{self._prefix}holds", f"{self._prefix}leases", *map(self._key, accounts)]

    def _key(self, account: Account) -> str:
        return f"{self._prefix}budget:" + ":".join(map(str, account))
