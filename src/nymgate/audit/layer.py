"""Records each write to the admin plane. It sits above auth and intake, to see their refusals."""

from collections.abc import Sequence

from starlette.routing import Match, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate.admin.operation import MOUNT, SUBJECT_KEY
from nymgate.audit.log import AuditEntry, AuditLog
from nymgate.audit.subject import Subject, is_id
from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError

_WRITES = ("POST", "PUT", "PATCH", "DELETE")


class Audit:
    def __init__(self, app: ASGIApp, log: AuditLog, routes: Sequence[Route]) -> None:
        self.app = app
        self.log = log
        self.routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope.get("path", "").startswith(MOUNT) and scope.get("method") in _WRITES):
            await self.app(scope, receive, send)
            return

        subject = scope[SUBJECT_KEY] = Subject()

        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                await self._record(scope, subject, message["status"], None)
            await send(message)

        try:
            await self.app(scope, receive, respond)
        except GatewayError as refusal:
            await self._record(scope, subject, refusal.status, refusal.code)
            raise
        except Exception:
            await self._record(scope, subject, 500, "internal_error")
            raise

    async def _record(self, scope: Scope, subject: Subject, status: int, error: str | None) -> None:
        call = call_of(scope)
        entry = AuditEntry(
            source="api",
            action="unknown",
            address=scope["client"][0] if scope.get("client") else None,
            request_id=call.id,
            method=scope["method"],
            status=status,
            error=error,
        )
        self._describe(entry, scope, subject)
        if identity := call.identity:
            entry.actor, entry.key_id = identity.key_name, identity.key_id
        if identity and identity.plane == "admin" and not identity.suspended:
            await self.log.record(entry)
        else:
            self.log.record_outsider(entry)

    def _describe(self, entry: AuditEntry, scope: Scope, subject: Subject) -> None:
        for route in self.routes:
            match, found = route.matches(scope)
            if match is Match.FULL:
                break
        else:
            return
        # Once a write has been made, the name of its tenant or alias is the operator's own word.
        accepted = () if entry.error else ("tenant", "name")
        given = found["path_params"]
        known = {name: text for name, text in given.items() if name in accepted or is_id(text)}
        entry.action = route.name
        entry.path = route.path_format.format_map({name: f"{{{name}}}" for name in given} | known)
        entry.tenant_id = subject.tenant_id or known.get("tenant")
        entry.resource_id = subject.resource_id or known.get("id") or known.get("name")
