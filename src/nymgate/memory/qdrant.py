"""Vectors in Qdrant, which is given ids, keyed digests and vectors, and never a text."""

import contextlib
import re
import uuid
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from nymgate.config.errors import ConfigError
from nymgate.config.secrets import dereference
from nymgate.config.urls import http_url, is_internal
from nymgate.memory.address import Address
from nymgate.memory.settings import QdrantSettings
from nymgate_middleware.errors import GatewayError

if TYPE_CHECKING:
    from qdrant_client import AsyncQdrantClient, models

SETTING = "memory.qdrant.url"
_PATIENCE_SECONDS = 5
_ID_PREFIX = "mem_"
# An entry's id has 24 of a UUID's 32 digits.
_PADDING = "0" * 8


class Qdrant:
    """One collection for each width of vector. Each method may raise `service_unavailable`."""

    def __init__(self, settings: QdrantSettings) -> None:
        self._url = http_url(settings.url, SETTING)
        self.private = settings.trusted or is_internal(self._url)
        self._prefix = settings.prefix
        self._key = settings.api_key and dereference(settings.api_key, "memory.qdrant.api_key")
        self._made: set[str] = set()
        if not find_spec("qdrant_client"):
            raise ConfigError(SETTING, "needs the extra: install `nymgate[qdrant]`.")

    @cached_property
    def _client(self) -> "AsyncQdrantClient":
        from qdrant_client import AsyncQdrantClient

        # Without `port=None` the client puts 6333 on an address that names no port.
        return AsyncQdrantClient(
            str(self._url).rstrip("/"),
            port=None,
            api_key=self._key,
            timeout=_PATIENCE_SECONDS,
            check_compatibility=False,
        )

    async def aclose(self) -> None:
        if "_client" in vars(self):
            await self._client.close()

    async def collections(self) -> list[str]:
        with _answering():
            listed = await self._client.get_collections()
        ours = re.compile(rf"{self._prefix}_\d+")
        return [found.name for found in listed.collections if ours.fullmatch(found.name)]

    async def put(self, space: str, vectors: Mapping[str, tuple[Address, list[float]]]) -> None:
        from qdrant_client.models import PointStruct

        points = [
            PointStruct(id=_point(id), vector=vector, payload={**address._asdict(), "space": space})
            for id, (address, vector) in vectors.items()
        ]
        [width] = {len(vector) for _, vector in vectors.values()}
        name = f"{self._prefix}_{width}"
        with _answering():
            if name not in self._made:
                await self._make(name, width)
            # If the collection has been dropped, the next write makes it again.
            self._made.discard(name)
            await self._client.upsert(name, points)
            self._made.add(name)

    async def nearest(
        self, owner: Address, space: str, vector: list[float], limit: int, also: Collection[str]
    ) -> dict[str, float]:
        """The cosines of the nearest entries, and of those in `also`."""
        from qdrant_client.models import QueryRequest

        among = {**owner._asdict(), "space": space}
        filters = [_filter(among), *([_filter(among, also)] if also else [])]
        requests = [QueryRequest(query=vector, filter=one, limit=limit) for one in filters]
        name = f"{self._prefix}_{len(vector)}"
        with _answering():
            answers = await self._client.query_batch_points(name, requests)
        return {_entry(point.id): point.score for answer in answers for point in answer.points}

    async def delete(
        self, within: Address | None = None, ids: Collection[str] | None = None
    ) -> None:
        assert within or ids
        chosen = _filter(within._asdict() if within else {}, ids)
        for name in await self.collections():
            with _answering():
                await self._client.delete(name, chosen)

    async def _make(self, name: str, width: int) -> None:
        from qdrant_client import models
        from qdrant_client.http.exceptions import UnexpectedResponse

        shape = models.VectorParams(size=width, distance=models.Distance.COSINE)
        try:
            await self._client.create_collection(name, shape)
        except UnexpectedResponse:
            if not await self._client.collection_exists(name):
                raise
        # In strict mode, which hosted Qdrant has on, only indexed fields can be filtered by.
        for field in (*Address._fields, "space"):
            await self._client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)


def _filter(fields: dict[str, Any], ids: Collection[str] | None = None) -> "models.Filter":
    from qdrant_client import models

    must: list[Any] = [
        models.FieldCondition(key=name, match=models.MatchValue(value=value))
        for name, value in fields.items()
        if value is not None
    ]
    if ids is not None:
        must.append(models.HasIdCondition(has_id=[_point(id) for id in ids]))
    return models.Filter(must=must)


def _point(entry_id: str) -> str:
    return str(uuid.UUID(entry_id.removeprefix(_ID_PREFIX) + _PADDING))


def _entry(point_id: object) -> str:
    return _ID_PREFIX + uuid.UUID(str(point_id)).hex.removesuffix(_PADDING)


@contextlib.contextmanager
def _answering() -> Iterator[None]:
    from qdrant_client.common.client_exceptions import QdrantException
    from qdrant_client.http.exceptions import ApiException

    try:
        yield
    except (ApiException, QdrantException) as error:
        raise GatewayError("service_unavailable", "Qdrant does not answer, or refuses.") from error
