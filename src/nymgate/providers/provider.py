"""One configured provider: its address, its keys and its connections."""

import re
from collections.abc import Mapping
from functools import lru_cache

from yarl import URL

from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.secrets import dereference
from nymgate.config.urls import http_url
from nymgate.providers.flavours import ALIASES, FLAVOURS
from nymgate.providers.settings import ProviderSettings
from nymgate.transport import Response, Transport
from nymgate_middleware.routing.keys import KeyPool

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_HOSTED_SECONDS = 600
# Reasoning models go quiet, and clients themselves give up after 300 s.
_HOSTED_STALL_SECONDS = 300
# A CPU may take many minutes to load a model and read a long prompt.
_LOCAL_SECONDS = {"pipeline": 900, "embeddings": 900, "answer": 1800, None: 1800}


class Provider:
    def __init__(
        self,
        name: str,
        settings: ProviderSettings,
        owner: str | None,
        transport: Transport,
    ) -> None:
        """`owner` is the tenant whose own provider this is."""
        where = f"providers.{name}"
        if not _NAME.fullmatch(name):
            raise ConfigError(where, "a name has letters, digits, dots, dashes and underscores.")
        self.name = name
        self.settings = settings
        self.owner = owner
        self.kind = ALIASES.get(settings.kind, settings.kind)
        if self.kind not in FLAVOURS:
            raise ConfigError(f"{where}.kind", f"is unknown. {suggestion(self.kind, FLAVOURS)}")
        self.flavour = FLAVOURS[self.kind]
        self.apis = tuple(self.flavour.apis if settings.apis is None else settings.apis)

        if not (address := settings.base_url or self.flavour.base_url):
            raise ConfigError(
                f"{where}.base_url", f"is needed: `{self.kind}` has no default address."
            )
        self.address = address
        self._base = http_url(address, f"{where}.base_url")
        # The value of each key, by its reference.
        self._keys = {ref: dereference(ref, f"{where}.keys") for ref in self._references(where)}
        self.keys = KeyPool(self._keys)
        self._url = lru_cache(maxsize=64)(self._url_of)
        self._transport = transport

    @property
    def private(self) -> bool:
        """Whether privacy mode allows it."""
        return self.flavour.local or self.settings.trusted

    def patience(self, tier: str | None, *, streamed: bool) -> float:
        """How long it may be silent, in seconds."""
        settings = self.settings
        if streamed and settings.stall_timeout:
            return settings.stall_timeout
        timeouts: Mapping[str | None, float] = settings.tier_timeouts  # type: ignore[assignment]
        if chosen := timeouts.get(tier) or settings.timeout:
            return chosen
        if self.flavour.local:
            return _LOCAL_SECONDS.get(tier, _LOCAL_SECONDS[None])
        return _HOSTED_STALL_SECONDS if streamed else _HOSTED_SECONDS

    async def send(
        self,
        method: str,
        path: str,
        credential: str | None,
        silence: float,
        content: bytes = b"",
        headers: Mapping[str, str] = {},
    ) -> Response:
        sent = {**self.flavour.headers, **headers}
        if content:
            sent["content-type"] = "application/json"
        if credential is not None:
            header = self.flavour.key_header
            scheme = "Bearer " if header == "authorization" else ""
            sent[header] = scheme + self._keys[credential]
        return await self._transport.send(method, self._url(path), sent, content, silence)

    def scrubbed(self, raw: bytes) -> bytes:
        """`raw` less this provider's keys, which an error may quote."""
        for key in self._keys.values():
            raw = raw.replace(key.encode(), b"[provider key]")
        return raw

    def _references(self, where: str) -> list[str]:
        if self.settings.keys or self.flavour.local:
            return self.settings.keys
        variable = self.flavour.key_variable or ""
        # The vendor's usual variable is for the vendor's own address, not for any other server.
        at_vendor = self.settings.base_url in (None, self.flavour.base_url)
        if at_vendor and self.flavour.has_key_in_environment():
            return [f"env:{variable}"]
        raise ConfigError(
            f"{where}.keys",
            f'a provider of kind `{self.kind}` needs a key, such as ["env:{variable}"]. For a '
            "server without keys, use the kind `vllm`, `llamacpp` or `ollama`.",
        )

    def _url_of(self, target: str) -> URL:
        base = self._base
        root = base.raw_path.rstrip("/").removesuffix(self.flavour.api_path)
        path, _, query = target.partition("?")
        joined = "&".join(filter(None, [base.raw_query_string, query]))
        return URL.build(
            scheme=base.scheme,
            authority=base.raw_authority,
            path=root + path,
            query_string=joined,
            encoded=True,
        )
