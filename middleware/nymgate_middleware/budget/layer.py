"""The budget layer: holds the worst case before a call, and settles on what it used."""

from collections.abc import Sequence
from typing import Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.budget.caps import COST, NOTHING, STATES, Amounts, Cap, Ceiling
from nymgate_middleware.budget.demand import Demand
from nymgate_middleware.budget.ledger import (
    Account,
    Balance,
    Hold,
    Ledger,
    Spender,
    amounts_of,
    minus,
)
from nymgate_middleware.budget.plan import fits, free_under, in_the_way, plan_limited, plan_open
from nymgate_middleware.budget.prompt import Sample
from nymgate_middleware.budget.refusals import over_cap, unpriced
from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.meter.output import is_billed, limit_fields, limit_output
from nymgate_middleware.meter.tab import Tab, tab_of
from nymgate_middleware.metrics import Metrics

STATE_HEADER = b"x-nymgate-quota-state"
LIMIT_HEADER = b"x-nymgate-output-limit"

_STATES = [state.encode() for state in STATES]
# OpenAI refuses a lower `max_output_tokens`.
_SHORTEST_RESPONSE = 16
_SAMPLES_KEPT = 50_000


class Alerts(Protocol):
    def reached(self, account: Account, ceiling: Ceiling, cap: Cap, level: int, spent: int) -> None:
        """A cap stands at this level of STATES. It is told so many times, and never waits."""


class Budgets:
    def __init__(
        self, ledger: Ledger, alerts: Alerts, output_tokens: int, metrics: Metrics
    ) -> None:
        """`output_tokens` is the highest limit to impose on a model whose own is not known."""
        self.ledger = ledger
        self.alerts = alerts
        self.output_tokens = output_tokens
        # By key and model.
        self.samples: dict[tuple[str, str], Sample] = {}
        checks = metrics.counter("quota_checks", "Calls under a quota, by its state.", "state")
        self._checks = [checks.labels(state) for state in STATES]

    def report(self, call: Call, level: int) -> None:
        call.response_headers[STATE_HEADER] = _STATES[level]
        self._checks[level].inc()

    async def admit(self, tab: Tab) -> None:
        call = tab.call
        call.response_headers[STATE_HEADER] = b"ok"
        ceilings = call.identity.allowance.ceilings if call.identity else ()
        if ceilings and call.resource is None:
            await _Reservation(self, tab, ceilings).place()


class Budget:
    def __init__(self, app: ASGIApp, budgets: Budgets) -> None:
        self.app = app
        self.budgets = budgets

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        tab = tab_of(scope)
        assert tab is not None, "the meter must come first"
        tab.call.before_attempt = tab.before_attempt
        await self.budgets.admit(tab)
        await self.app(scope, receive, send)


class _Reservation:
    __slots__ = ("_accounts", "_budgets", "_ceilings", "_demand", "_holds", "_tab")

    def __init__(self, budgets: Budgets, tab: Tab, ceilings: Sequence[Ceiling]) -> None:
        call, row = tab.call, tab.row
        self._budgets = budgets
        self._tab = tab
        self._ceilings = ceilings
        spender, now = Spender(row.tenant_id, row.key_id, row.user_hash), row.at // 1000
        self._accounts = [spender.account(c.holder, c.window, now) for c in ceilings]
        if len(call.candidates) > 1 or call.candidates[0].price is None:
            self._leave_out_unpriced()
        self._demand = Demand(tab, budgets.samples.get((row.key_id, row.model)))
        self._holds: list[Hold] = []

    async def place(self) -> None:
        tab, call = self._tab, self._tab.call
        try:
            hold, balances = await self._budgets.ledger.reserve(
                self._accounts, self._ceilings, self._decide
            )
        except GatewayError as refusal:
            if refusal.status == 429:
                self._budgets.report(call, 2)
            if any(ceiling.enforced for ceiling in self._ceilings):
                raise
            return
        self._holds.append(hold)
        tab.settle, call.before_attempt = self._settle, self._before_attempt
        self._budgets.report(call, self._level(balances))
        if hold.output_limit:
            limit_output(call, hold.output_limit)
            call.limit_imposed = True
            call.response_headers[LIMIT_HEADER] = b"%d" % hold.output_limit

    def _decide(self, balances: Sequence[Balance]) -> Hold:
        tab, demand, fallback = self._tab, self._demand, self._budgets.output_tokens
        free = free_under(self._ceilings, balances)
        if demand.limit is not None:
            amounts, needs, imposed = plan_limited(demand, demand.limit, free)
        elif fields := limit_fields(tab.call):
            shortest = _SHORTEST_RESPONSE if "max_output_tokens" in fields else 1
            amounts, needs, imposed = plan_open(demand, free, shortest, fallback)
        else:
            amounts, needs, imposed = plan_limited(demand, fallback, free)
        if not fits(needs, free):
            raise self._refusal(needs, balances)

        prompt = demand.likely_prompt()
        output = imposed or (fallback if demand.limit is None else demand.limit)
        _, tokens, cost = demand.amounts(prompt, output, dearest=False)
        priced = tab.call.candidates[0].price or not tokens
        presumed = tab.presumed(prompt, tokens - prompt, cost if priced else None)
        return Hold(tab.call.id, amounts, needs, presumed, imposed)

    async def _before_attempt(self) -> None:
        """What a failed attempt cost is held as well, so that the first hold covers the next."""
        tab = self._tab
        before = amounts_of(tab.row)
        tab.charge_failures()
        if (lost := minus(amounts_of(tab.row), before)) == NOTHING:
            return

        def decide(balances: Sequence[Balance]) -> Hold:
            if not fits(lost, free_under(self._ceilings, balances)):
                raise self._refusal(lost, balances)
            return Hold(f"{tab.call.id}+{len(self._holds)}", lost, lost, self._holds[0].presumed)

        hold, _ = await self._budgets.ledger.reserve(self._accounts, self._ceilings, decide)
        self._holds.append(hold)

    async def _settle(self) -> None:
        row, budgets = self._tab.row, self._budgets
        counted = row.prompt_tokens and not (row.estimated or row.attempts)
        if counted and (sample := self._demand.sample(row.prompt_tokens)):
            if len(budgets.samples) >= _SAMPLES_KEPT:
                budgets.samples.clear()
            budgets.samples[row.key_id, row.model] = sample
        first, *others = self._holds
        try:
            balances = await budgets.ledger.settle(first, amounts_of(row))
        finally:
            for hold in others:
                await budgets.ledger.settle(hold, NOTHING)
        if balances:
            self._level(balances)

    def _level(self, balances: Sequence[Balance]) -> int:
        """The highest level that any cap stands at. Each one above `ok` is reported."""
        highest = 0
        for position, ceiling in enumerate(self._ceilings):
            for cap in ceiling.caps:
                if (spent := balances[position].spent[cap.metric]) >= cap.soft:
                    level = cap.level(spent)
                    highest = max(highest, level)
                    account = self._accounts[position]
                    self._budgets.alerts.reached(account, ceiling, cap, level, spent)
        return highest

    def _refusal(self, needs: Amounts, balances: Sequence[Balance]) -> GatewayError:
        position, cap, closed = in_the_way(needs, self._ceilings, balances)
        ceiling, spent = self._ceilings[position], balances[position].spent[cap.metric]
        # One outsized request against a cap that is far off says nothing of the cap.
        if closed and spent >= min(cap.soft, needs[cap.metric]):
            self._budgets.alerts.reached(self._accounts[position], ceiling, cap, 2, spent)
        return over_cap(ceiling, cap, spent, needs[cap.metric], self._tab.row.at // 1000, closed)

    def _leave_out_unpriced(self) -> None:
        call = self._tab.call
        metrics = {cap.metric for c in self._ceilings if c.enforced for cap in c.caps}
        if COST in metrics and is_billed(call) and not call.cache_hit:
            if not (priced := tuple(c for c in call.candidates if c.price)):
                raise unpriced(call.candidates[0])
            call.candidates = priced
