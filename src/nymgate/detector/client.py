"""Asks the sidecar for spans. Anything but a well-formed answer is a refusal."""

import asyncio
import math
import time
from collections.abc import Collection, Sequence
from typing import Annotated

import msgspec
import structlog
from yarl import URL

from nymgate.detector.outages import Outages
from nymgate.http_transport import Http
from nymgate.transport import TransportError
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.offload import offload
from nymgate_middleware.redaction.finding import Finding

# The slowest that the detector may work, in characters a second, beyond the base timeout.
_SLOWEST = 5_000
# However short a text is, it costs the detector as much as this many characters.
_TEXT_OVERHEAD = 100
# A text may wait this many base timeouts more for its turn.
_TIMEOUTS_IN_QUEUE = 5
_PROBE_SECONDS = 1


class _Health(msgspec.Struct):
    version: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


class _Answer(_Health):
    spans: list[list[tuple[int, int, str, bool]]]

    def findings(self) -> list[list[Finding]]:
        return [[Finding(*span) for span in spans] for spans in self.spans]


class _Unavailable(Exception):
    pass


class SidecarClient:
    def __init__(self, url: URL, token: str | None, timeout: float, *, in_use: bool) -> None:
        self.version = ""
        # False while no policy has needed a detector.
        self.in_use = in_use
        self.healthy = False
        self.outages = Outages()
        self._detect_url = url / "v1/detect"
        self._health_url = url / "healthz"
        self._headers = {"content-type": "application/json"}
        if token:
            self._headers["authorization"] = f"Bearer {token}"
        self._timeout = timeout
        self._answered_at = -math.inf
        self._transport = Http()

    async def detect(
        self, texts: Sequence[str], categories: Collection[str], tenant: str
    ) -> list[list[Finding]]:
        self.in_use = True
        body = msgspec.json.encode({"texts": texts, "categories": categories, "tenant": tenant})
        work = sum(map(len, texts)) + _TEXT_OVERHEAD * len(texts)
        try:
            raw = await self._ask_in_turn(body, self._timeout + work / _SLOWEST)
            answer = await offload(len(raw), lambda: _checked(raw, texts, categories))
        except _Unavailable as reason:
            structlog.get_logger().warning("the detector failed", reason=str(reason))
            self.outages.failed(str(reason), overloaded=str(reason) == _STATUS_REASONS[503])
            raise GatewayError(
                "redaction_unavailable",
                f"The detector {reason}, so nothing was sent to a provider. Try again shortly.",
            ) from None
        self.version, self._answered_at = answer.version, time.monotonic()
        self.outages.answered()
        return await offload(len(raw), answer.findings)

    async def probe(self) -> bool:
        """Whether the detector answers, if it is needed. Also notices a new version."""
        if not self.in_use:
            return True
        try:
            raw = await self._ask(self._health_url, b"", _PROBE_SECONDS)
            self.version = msgspec.json.decode(raw, type=_Health).version
            self.healthy = True
        except (_Unavailable, ValueError):
            self.healthy = False
        self.outages.probed(self.healthy)
        return self.healthy

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _ask_in_turn(self, body: bytes, seconds: float) -> bytes:
        """A detector that goes on answering others is busy, not broken, so the wait goes on too."""
        due, longest = time.monotonic() + seconds, seconds + _TIMEOUTS_IN_QUEUE * self._timeout
        asking = asyncio.create_task(self._ask(self._detect_url, body, longest))
        try:
            while (left := max(due, self._answered_at + self._timeout) - time.monotonic()) > 0:
                await asyncio.wait([asking], timeout=left)
                if asking.done():
                    return asking.result()
        finally:
            asking.cancel()
            # Its error leads back to this frame, and that cycle would keep the texts.
            del asking
        raise _late(seconds)

    async def _ask(self, url: URL, body: bytes, seconds: float) -> bytes:
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await self._exchange(url, body)
                except TransportError:
                    # The connection may have belonged to a sidecar that has since been replaced.
                    return await self._exchange(url, body)
        except TimeoutError:
            raise _late(seconds) from None
        except TransportError:
            raise _Unavailable("cannot be reached") from None

    async def _exchange(self, url: URL, body: bytes) -> bytes:
        method = "POST" if body else "GET"
        response = await self._transport.send(method, url, self._headers, body, None)
        try:
            if response.status != 200:
                raise _Unavailable(_STATUS_REASONS.get(response.status, "answered an error"))
            return await response.read_all()
        finally:
            response.close()


_STATUS_REASONS = {401: "refused `redaction.sidecar_token`", 503: "has a full queue"}


def _late(seconds: float) -> _Unavailable:
    return _Unavailable(f"did not answer within {seconds:.0f} s")


def _checked(raw: bytes, texts: Sequence[str], categories: Collection[str]) -> _Answer:
    try:
        answer = msgspec.json.decode(raw, type=_Answer)
        if all(
            0 <= start < end <= len(text) and category in categories
            for text, spans in zip(texts, answer.spans, strict=True)
            for start, end, category, _ in spans
        ):
            return answer
    except ValueError:
        pass
    raise _Unavailable("gave a malformed answer")
