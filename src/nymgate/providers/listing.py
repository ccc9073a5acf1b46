"""A provider's own list of models, which doubles as the probe of whether it can be reached."""

import asyncio
import time

from nymgate.providers.provider import Provider
from nymgate_middleware.sse import parse_object
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.shape import Json

PROBE_CACHE_SECONDS = 30
_TIMEOUT_SECONDS = 3


class Listing:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        # What it said of each model. None until it has answered once; kept when it fails later.
        self.models: dict[str, Json] | None = None
        self.problem: str | None = "has not been asked yet"
        self._probed_at = float("-inf")

    def has(self, model: str) -> bool:
        tag = self.provider.flavour.default_tag
        return self.models is not None and (model in self.models or model + tag in self.models)

    async def probe(self) -> bool:
        if time.monotonic() - self._probed_at >= PROBE_CACHE_SECONDS:
            self._probed_at = time.monotonic()
            try:
                self.problem = await asyncio.wait_for(self._fetch(), _TIMEOUT_SECONDS)
            except Exception:
                self.problem = "cannot be reached"
        return self.problem is None

    async def _fetch(self) -> str | None:
        provider = self.provider
        credential = provider.credentials[0]
        response = await provider.send(
            "GET", provider.flavour.listing, credential, _TIMEOUT_SECONDS
        )
        try:
            body = parse_object(await response.aread()) or {}
        finally:
            await response.aclose()
        if response.status_code != 200 or not {"data", "models"} & body.keys():
            return f"did not list its models (status {response.status_code})"
        entries = objects(body.get("data") or body.get("models"))
        names = ((entry.get("id") or entry.get("name"), entry) for entry in entries)
        # Gemini lists `models/gemini-...`, and takes the name with or without that.
        self.models = {n.removeprefix("models/"): entry for n, entry in names if isinstance(n, str)}
        return None
