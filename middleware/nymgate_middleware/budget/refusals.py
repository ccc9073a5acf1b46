"""How the budget says no."""

from nymgate_middleware.budget.caps import COST, METRICS, NANO, REQUESTS, Cap, Ceiling
from nymgate_middleware.budget.windows import end_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate

_HOLDERS = {"tenant": "tenant", "key": "key", "user": "end user"}


def over_cap(
    ceiling: Ceiling, cap: Cap, spent: int, needed: int, now: int, closed: bool
) -> GatewayError:
    """`closed` is false where only the holds of calls in flight are in the way."""
    code = "budget_exceeded" if cap.metric == COST else "quota_exceeded"
    message = (
        f"This {_HOLDERS[ceiling.holder]} has used {_amount(cap, spent)} of its "
        f"{_amount(cap, cap.hard)} for the {ceiling.window} (UTC)"
    )
    if not closed:
        return GatewayError(code, f"{message}, and calls in flight hold the rest. Try again soon.")
    if spent < cap.hard and cap.metric != REQUESTS:
        advice = f", and this call may need {_amount(cap, needed)}. Lower its output limit, or"
    else:
        advice = f". Wait for the next {ceiling.window}, or"
    return GatewayError(
        code,
        f"{message}{advice} have the cap raised.",
        retry_after=end_of(ceiling.window, now) - now,
        should_retry=False,
    )


def unpriced(candidate: Candidate) -> GatewayError:
    return GatewayError(
        "model_unpriced",
        f"A cap on cost binds this call, and `{candidate.name}` has no known price. Choose "
        f'another model, or have a [prices."{candidate.name}"] table added to the configuration.',
        param="model",
    )


def _amount(cap: Cap, amount: int) -> str:
    if cap.metric != COST:
        return f"{amount:,} {METRICS[cap.metric]}"
    dollars, nano = divmod(amount, NANO)
    return f"${dollars:,}.{f'{nano:09}'.rstrip('0').ljust(2, '0')}"
