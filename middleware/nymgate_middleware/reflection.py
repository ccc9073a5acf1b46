"""For calls that opt in: a cheap model judges the answer, and a poor one is written again."""

import asyncio
import copy
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

import msgspec
import structlog
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.own_calls import OwnCalls
from nymgate_middleware.redaction.carried import Excerpt, values_of
from nymgate_middleware.reply import Reply, hold
from nymgate_middleware.review import (
    ASK_FOR_REVIEW,
    REVIEW_FORMAT,
    Score,
    is_review,
    judge_messages,
    score_of,
)
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import Ending, Turn, converses, note, transcript, with_turns


class ReflectionSettings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = False
    # The judge: any model name. This one is the task's chain.
    model: str = "reflection"
    threshold: Score = 70
    # Seconds for one verdict.
    timeout: Annotated[float, msgspec.Meta(gt=0, le=600)] = 30


class _Verdict(NamedTuple):
    score: int
    # The judge's whole answer, criticism included.
    review: str
    # What it judged.
    answer: str


_ASIDE = note("How did a reviewer mark that answer?")
_REWRITE = note(
    "Answer the user's last message again, fixing what the review found. Give only the new "
    "answer, in the form that was asked for, and do not mention the review."
)


class Reflection:
    def __init__(
        self, app: ASGIApp, settings: ReflectionSettings, calls: OwnCalls, metrics: Metrics
    ) -> None:
        self.app = app
        self.settings = settings
        self.calls = calls
        # A second answer comes by way of the layers below, to be held to the same schema.
        self._again = copy.copy(calls)
        self._again.entry = app
        self._outcomes = metrics.counter("reflections", "Calls that opted in.", "outcome")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if not (_opts_in(call) and converses(call.route)):
            await self.app(scope, receive, send)
            return

        request = msgspec.json.decode(call.payload())
        answer = await hold(self.app, scope, receive)
        verdict = await self._judge(call, request, answer)
        if verdict is None:
            outcome = "unscored"
        elif verdict.score >= self.settings.threshold:
            outcome = "passed"
        elif better := await self._improve(call, request, verdict):
            outcome, (answer, verdict) = "regenerated", better
        else:
            outcome = "kept"

        self._outcomes.labels(outcome).inc()
        score = b"%d" % verdict.score if verdict else b"unscored"
        call.response_headers[b"x-nymgate-reflection"] = outcome.encode()
        call.response_headers[b"x-nymgate-reflection-score"] = score
        await answer.release(call, send)

    async def _improve(
        self, call: Call, request: Json, first: _Verdict
    ) -> tuple[Reply, _Verdict] | None:
        # Redaction knows where it restored values into a model's text, if that text comes back
        # whole and as the assistant's. So the review is not quoted inside a note.
        turns = Turn("assistant", first.answer), _ASIDE, Turn("assistant", first.review), _REWRITE
        api = _api(call)
        try:
            answer = await self._again.post(call, api.name, with_turns(request, api, *turns))
        except GatewayError as error:
            _warn(call, "the second answer failed", error.code)
            return None
        # A small model may copy the review in place of answering.
        if any(is_review(said.text) for said in answer.choices()):
            return None
        second = await self._judge(call, request, answer)
        return (answer, second) if second and second.score > first.score else None

    async def _judge(self, call: Call, request: Json, answer: Reply) -> _Verdict | None:
        choices = answer.choices()
        if [said.ending for said in choices] != [Ending.COMPLETE]:
            return None
        text = choices[0].text or "(no answer)"
        texts = [*transcript(request, _api(call)), ("assistant", text), ASK_FOR_REVIEW]
        carrier = _carrying(call, [text for _, text in texts])
        try:
            async with asyncio.timeout(self.settings.timeout):
                review = await self._ask(carrier, judge_messages(texts))
            return _Verdict(score_of(review), review, text)
        except GatewayError as error:
            _warn(call, "the judge failed", error.code)
        except TimeoutError:
            _warn(call, "the judge failed", "timeout")
        except (ValueError, RecursionError):
            _warn(call, "the judge failed", "no_scores")
        return None

    async def _ask(self, call: Call, messages: list[Json]) -> str:
        body = {"model": self.settings.model, "messages": messages}
        reply = await self.calls.post(call, "chat", {**body, "response_format": REVIEW_FORMAT})
        if reply.status in (400, 422):
            # Not every provider takes a schema, and the prompt describes the form too.
            reply = await self.calls.post(call, "chat", body)
        return "".join(said.text for said in reply.choices())


def _opts_in(call: Call) -> bool:
    choice = call.headers.get(b"x-nymgate-reflect", b"off").lower()
    if choice not in (b"on", b"off"):
        message = "X-Nymgate-Reflect must be `on` or `off`."
        raise GatewayError("invalid_request", message, param="X-Nymgate-Reflect")
    return choice == b"on"


def _api(call: Call) -> Api:
    assert call.route is not None
    return call.route.api


def _carrying(call: Call, texts: list[str]) -> Call:
    """The judge lacks the fields, such as a tool's arguments, in which some values were found."""
    values = tuple(value for value in values_of(call.vault) if value.distinctive)
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    ranges = [(start, following - 1) for start, following in pairwise(starts)]
    parts = Excerpt("\0".join(texts), values).parts(ranges)
    carried = {text: (*found, *call.carried.get(text, ())) for text, found in parts}
    return replace(call, carried=carried)


def _warn(call: Call, what: str, reason: str) -> None:
    structlog.get_logger().warning(f"reflection: {what}", id=call.id, reason=reason)
