"""What a data key may know of its tenant's usage, and of the limits that bind it."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.accounting.queries import BreakdownQuery, UsageQuery
from nymgate.handlers import identity_of, json_response, services_of
from nymgate_middleware.budget.caps import Holder
from nymgate_middleware.budget.ledger import Spender
from nymgate_middleware.call import call_of
from nymgate_middleware.end_user import end_user
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.validation import validated


async def summary(request: Request) -> Response:
    query = validated(dict(request.query_params), UsageQuery, strict=False)
    identity, call = identity_of(request), call_of(request.scope)
    accounting, user = services_of(request).accounting, end_user(call)
    user_hash = accounting.books.users.hash_of(call.tenant, user) if user else None
    spender = Spender(call.tenant, identity.key_id, user_hash)
    # A key that is bound to an end user is in that person's hands.
    holder: Holder = "user" if identity.user else "tenant"
    ceilings = identity.allowance.ceilings
    reports = await accounting.reports()
    return json_response(
        await reports.summary(spender, holder, query.window, query.moment, ceilings)
    )


async def breakdown(request: Request) -> Response:
    query = validated(dict(request.query_params), BreakdownQuery, strict=False)
    if identity_of(request).user:
        raise GatewayError(
            "insufficient_scope",
            "A key that is bound to one end user may not see the others' usage. Use /v1/usage.",
        )
    reports, tenant = await services_of(request).accounting.reports(), call_of(request.scope).tenant
    return json_response(
        await reports.breakdown(tenant, query.window, query.moment, query.group_by)
    )


async def limits(request: Request) -> Response:
    bounds = services_of(request).accounting.limits_of(identity_of(request))
    return json_response({"object": "limits", **bounds})


ROUTES = [
    Route("/v1/usage", summary),
    Route("/v1/usage/breakdown", breakdown),
    Route("/v1/limits", limits),
]
