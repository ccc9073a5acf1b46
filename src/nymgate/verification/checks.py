"""Sends the marks down each route to each provider, and judges what arrived and came back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

import httpx
import msgspec

from nymgate.scratch import scratch_client
from nymgate.services import Services
from nymgate.verification.answers import repetitions
from nymgate.verification.marks import PICTURE, Mark, texts_in
from nymgate.verification.places import FILLER, HEADERS, IMAGE, PROMPT, bodies
from nymgate.verification.recorder import MODEL, TEXT_ROUTES, Received, Recorder
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.sse import EventParser
from nymgate_middleware.wire.api import Api, Channel
from nymgate_middleware.wire.routes import Route

# `refused`: nothing was sent. `trusted` and `allowed` left as written, as the configuration says.
Result = Literal["masked", "refused", "trusted", "allowed", "leaked", "failed"]

_REFUSALS = ("blocked_entity", "unredactable_content")


class Check(msgspec.Struct, kw_only=True):
    provider: str
    route: str
    # The provider's route, which differs in a translation.
    sent_to: str | None
    place: str
    streamed: bool
    # The labels of the marks that were sent, and of those that reached the provider.
    values: list[str]
    arrived: list[str]
    result: Result
    # None where the answer has no value to restore.
    restored: bool | None = None
    error: str | None = None


async def run_checks(services: Services, recorder: Recorder, marks: list[Mark]) -> list[Check]:
    checks = []
    allow_media = services.redactor.policy.allow_media
    async with await scratch_client(services) as client:
        for name, provider in services.settings.providers.items():
            for route in TEXT_ROUTES:
                path = _Path(client, recorder, name, route, provider.trusted, allow_media)
                checks += await path.check_all(marks)
    return checks


@dataclass
class _Path:
    """One route to one provider."""

    client: httpx.AsyncClient
    recorder: Recorder
    provider: str
    route: Route
    trusted: bool
    allow_media: bool

    async def check_all(self, marks: list[Mark]) -> list[Check]:
        response, _ = await self._send(PROMPT, FILLER)
        if _error_of(response)[0] == "not_supported":
            return []
        checks = [await self._check(PROMPT, [mark]) for mark in marks]
        # A value that is blocked, or not detected, would say nothing about the other places.
        masked = [m for m, check in zip(marks, checks, strict=True) if check.result == "masked"]
        if repetitions(self.route):
            checks += [await self._check(PROMPT, [mark], streamed=True) for mark in marks]
        for place in bodies(self.route.api.name, ""):
            if place != PROMPT:
                sent = [PICTURE] if place == IMAGE else masked or marks
                checks.append(await self._check(place, sent))
        return checks

    async def _check(self, place: str, marks: list[Mark], *, streamed: bool = False) -> Check:
        text = "\n".join(mark.sentence for mark in marks)
        response, received = await self._send(place, text, streamed=streamed)
        arrived = await self._arrived(marks, received, place, streamed=streamed)
        code, message = _error_of(response)
        repeats = repetitions(self.route)
        check = Check(
            provider=self.provider,
            route=self.route.path,
            sent_to=received[0].route.path if received else None,
            place=place,
            streamed=streamed,
            values=[mark.label for mark in marks],
            arrived=[mark.label for mark in arrived],
            result="masked",
            error=code and f"{code}: {message}",
        )
        if arrived:
            check.result = self._meaning_of_arrival(place)
        elif code:
            # A field that a translation has no equivalent for is refused, and so cannot leak.
            untranslatable = code == "invalid_request" and place != PROMPT
            refused = not received and (code in _REFUSALS or untranslatable)
            check.result = "refused" if refused else "failed"
        elif place == PROMPT and repeats and not _masked_for_good(response, received):
            said = _answer_texts(response, self.route.api, streamed=streamed)
            check.restored = sum(text in each for each in said) >= repeats
        return check

    def _meaning_of_arrival(self, place: str) -> Result:
        if self.trusted:
            return "trusted"
        return "allowed" if place == IMAGE and self.allow_media else "leaked"

    async def _arrived(
        self, marks: list[Mark], received: list[Received], place: str, *, streamed: bool
    ) -> list[Mark]:
        found = [mark for mark in marks if _occurrences(mark, received)]
        if not found or place == IMAGE:
            return found
        # An operator's term may be a word of the protocol, which any request holds.
        _, control = await self._send(place, FILLER, streamed=streamed)
        return [m for m in found if _occurrences(m, received) > _occurrences(m, control)]

    async def _send(
        self, place: str, text: str, *, streamed: bool = False
    ) -> tuple[httpx.Response, list[Received]]:
        body = bodies(self.route.api.name, text)[place] | {"model": f"{self.provider}/{MODEL}"}
        outside = {"x-note": quote(text)} if place == HEADERS else {}
        response = await self.client.post(
            self.route.path,
            json=body | {"stream": True} if streamed else body,
            headers=outside,
            params=dict.fromkeys(outside, text),
        )
        received = self.recorder.take()
        code, message = _error_of(response)
        if code == "redaction_unavailable":
            raise GatewayError(code, message)
        return response, received


def _occurrences(mark: Mark, received: Sequence[Received]) -> int:
    return sum(mark.occurrences(request.texts) for request in received)


def _masked_for_good(response: httpx.Response, received: Sequence[Received]) -> bool:
    """Whether the action `mask` replaced something, which no answer can bring back."""
    counts = response.headers.get("x-nymgate-redacted", "").split(",")
    masks = [f"[{count.partition('=')[0]}]" for count in counts]
    return any(mask in text for mask in masks for request in received for text in request.texts)


def _error_of(response: httpx.Response) -> tuple[str | None, str]:
    if response.is_success:
        return None, ""
    error = response.json()["error"]
    return str(error.get("code")), error["message"]


def _answer_texts(response: httpx.Response, api: Api, *, streamed: bool) -> list[str]:
    if not streamed:
        return list(texts_in(response.json()))
    channels: defaultdict[Channel, str] = defaultdict(str)
    for event in EventParser().feed(response.content):
        for fragment in api.fragments(event.json or {}):
            channels[fragment.channel] += fragment.holder[fragment.key]
    return list(texts_in(list(channels.values())))
