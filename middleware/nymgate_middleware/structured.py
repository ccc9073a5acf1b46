"""Holds an answer to the JSON schema that its request gave, whichever provider wrote it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.own_calls import OwnCalls
from nymgate_middleware.reply import Reply, hold
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import Ending, Turn, converses, note, with_turns

MAX_SCHEMA_BYTES = 2**20

# Where each API says `"type": "json_schema"`, and the way from there to the schema.
_FORMATS = {
    "chat": ((("response_format",), ("json_schema", "schema")),),
    "responses": ((("text", "format"), ("schema",)),),
    "messages": ((("output_config", "format"), ("schema",)), (("output_format",), ("schema",))),
}
_ANY_FORMAT = frozenset(place[0] for places in _FORMATS.values() for place, _ in places)
_OUTCOME = b"x-nymgate-structured-output"
_CORRECTION = (
    "That answer does not match the JSON schema:\n{problems}\n"
    "Answer again with the whole corrected JSON, and nothing else."
)


class UnusableSchema(Exception):
    """Says what is wrong with the schema."""


class NotJson(Exception):
    pass


class Schemas(Protocol):
    async def check(self, tenant: str, schema: bytes) -> None:
        """Raises UnusableSchema."""

    async def problems(self, tenant: str, schema: bytes, text: str) -> list[str]:
        """Where and how `text` fails, quoting none of its values. Raises either of the above."""


class _Wanted(NamedTuple):
    param: str
    schema: bytes


class _Failure(NamedTuple):
    text: str
    problems: Sequence[str]


class StructuredOutput:
    def __init__(self, app: ASGIApp, schemas: Schemas, calls: OwnCalls, metrics: Metrics) -> None:
        self.app = app
        self.schemas = schemas
        self.calls = calls
        self._outcomes = metrics.counter(
            "structured_outputs", "Answers held to a JSON schema.", "outcome"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if _ANY_FORMAT.isdisjoint(call.body) or (wanted := _wanted(call)) is None:
            await self.app(scope, receive, send)
            return
        try:
            answer = await self._conforming(wanted.schema, scope, receive)
        except UnusableSchema as error:
            message = f"The JSON schema cannot be used: {error}"
            raise GatewayError("invalid_request", message, param=wanted.param) from None
        except NotJson:
            raise self._invalid(call, "The model's answer is not JSON.") from None
        await answer.release(call, send)

    async def _conforming(self, schema: bytes, scope: Scope, receive: Receive) -> Reply:
        call = call_of(scope)
        assert call.route is not None
        if len(schema) > MAX_SCHEMA_BYTES:
            raise UnusableSchema(f"it is over {MAX_SCHEMA_BYTES >> 20} MiB. Make it smaller.")
        await self.schemas.check(call.tenant, schema)
        request = call.payload()

        answer = await hold(self.app, scope, receive)
        if (failure := await self._failure(call, schema, answer)) is None:
            self._report(call, answer, "valid")
            return answer

        problems = "\n".join(f"- {problem}" for problem in failure.problems)
        turns = Turn("assistant", failure.text), note(_CORRECTION.format(problems=problems))
        retry = with_turns(msgspec.json.decode(request), call.route.api, *turns)
        answer = await self.calls.post(call, call.route.api.name, retry)
        if answer.status != 200:
            message = "The model's answer does not match the schema, and its provider refused "
            raise self._invalid(call, f"{message}a retry ({answer.status}).", failure)
        if failure := await self._failure(call, schema, answer):
            message = "The model's answer does not match the schema, even after one retry."
            raise self._invalid(call, message, failure)
        self._report(call, answer, "corrected")
        return answer

    async def _failure(self, call: Call, schema: bytes, answer: Reply) -> _Failure | None:
        for text, ending in answer.choices():
            if ending is not Ending.COMPLETE:
                continue
            if problems := await self.schemas.problems(call.tenant, schema, text):
                return _Failure(text, problems)
        return None

    def _report(self, call: Call, answer: Reply, outcome: str) -> None:
        if {said.ending for said in answer.choices()} != {Ending.COMPLETE}:
            outcome = "unchecked"
        self._count(call, outcome)

    def _invalid(self, call: Call, message: str, failure: _Failure | None = None) -> GatewayError:
        self._count(call, "invalid")
        problems = failure.problems if failure else ()
        return GatewayError(
            "structured_output_invalid",
            " ".join([message, *problems[:1]]),
            # The SDKs would repeat a 502 twice, at up to two paid calls each.
            should_retry=False,
            details={"problems": problems},
        )

    def _count(self, call: Call, outcome: str) -> None:
        self._outcomes.labels(outcome).inc()
        call.response_headers[_OUTCOME] = outcome.encode()


def _wanted(call: Call) -> _Wanted | None:
    if call.route is None or not converses(call.route) or call.body.get("stream"):
        return None
    for place, within in _FORMATS[call.route.api.name]:
        schema = _at(call.body, *place, *within)
        if _at(call.body, *place, "type") == "json_schema" and schema is not None:
            return _Wanted(".".join(place + within), msgspec.json.encode(schema))
    return None


def _at(body: Json, *path: str) -> Any:
    node: Any = body
    for name in path:
        node = node.get(name) if type(node) is dict else None
    return node
