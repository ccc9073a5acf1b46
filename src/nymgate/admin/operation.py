"""Declares an admin route: who may call it, what it takes and what it gives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.audit.subject import Subject
from nymgate.handlers import body_of, identity_of, json_response, services_of
from nymgate.services import Services
from nymgate.storage.pages import Cursor, NewestFirst
from nymgate.storage.tenants import Tenant, no_such_tenant
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.validation import validated

MOUNT = "/admin/v1"
# Where in the scope the audit layer waits to be told what a write was made to.
SUBJECT_KEY = "nymgate.subject"

_STATUS = {"POST": 201, "DELETE": 204}


class Paging(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100
    after: Annotated[str, msgspec.Meta(pattern=r"^[\x20-\x7e]*\Z")] | None = None

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.limit, self.after)


class LogPaging(Paging):
    order: Literal["desc", "asc"] = "desc"

    @property
    def cursor(self) -> Cursor:
        kind = NewestFirst if self.order == "desc" else Cursor
        return kind(self.limit, self.after)


@dataclass(slots=True)
class Admin:
    """One call to the admin plane, after its scope has been checked."""

    services: Services
    identity: Identity
    params: dict[str, str]
    _tenant: Tenant | None

    @property
    def tenant(self) -> Tenant:
        """The tenant in the path."""
        assert self._tenant is not None
        return self._tenant


Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class Operation(Route):
    """The handler takes an `Admin`, then a `body` and a `query` if it annotates them."""

    def __init__(
        self,
        method: str,
        path: str,
        handler: Callable[..., Awaitable[Any]],
        root: bool,
        status: int,
    ) -> None:
        super().__init__(MOUNT + path, self._respond, methods=[method], name=handler.__name__)
        self.method = method
        self.handler = handler
        self.root = root
        self.status = status
        self.types = handler.__annotations__

    async def _respond(self, request: Request) -> Response:
        services, identity = services_of(request), identity_of(request)
        subject = request.scope.get(SUBJECT_KEY) or Subject()
        tenant = None
        if "tenant" in request.path_params:
            tenant = await services.store.tenants.get(request.path_params["tenant"])
            subject.tenant_id = tenant.id
            if not identity.root and tenant.id != identity.tenant:
                raise no_such_tenant()
        if self.root and not identity.root:
            raise GatewayError("insufficient_scope", "Only a root key may do this.")

        arguments = {}
        if "body" in self.types:
            arguments["body"] = body_of(request, self.types["body"])
        if "query" in self.types:
            given = dict(request.query_params)
            if len(given) < len(request.query_params.multi_items()):
                raise GatewayError("invalid_request", "Give each query parameter only once.")
            arguments["query"] = validated(given, self.types["query"], strict=False)
        result = await self.handler(
            Admin(services, identity, request.path_params, tenant), **arguments
        )
        subject.take_from(result)
        if self.status == 204:
            return Response(status_code=204)
        return json_response(result, self.status)


class Operations(list[Operation]):
    def add(
        self, method: str, path: str, *, root: bool = False, status: int | None = None
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Operation(method, path, handler, root, status or _STATUS.get(method, 200)))
            return handler

        return register
