"""Embeds down the stack, so that memory's calls are redacted, metered and bound by privacy mode."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from nymgate.memory.index import Floats
from nymgate.memory.qdrant import Qdrant
from nymgate_middleware.call import Call
from nymgate_middleware.embedding_space import SPACE_HEADER, Space, space_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.own_calls import OwnCalls
from nymgate_middleware.redaction.carried import Excerpt
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.routing.resolve import Chains, resolve
from nymgate_middleware.wire.routes import MAIN_ROUTES

_TIER = "embeddings"
# Part of a stored space, so that vectors are made again when their place changes.
_IN_QDRANT = "@qdrant"


class Embedded(NamedTuple):
    space: str
    # One row of length 1 for each text.
    vectors: Floats

    @property
    def in_qdrant(self) -> bool:
        return self.space.endswith(_IN_QDRANT)


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Item]


class Embedder:
    def __init__(
        self,
        calls: OwnCalls,
        chains: Chains,
        redactor: Redactor,
        keyring: Keyring,
        qdrant: Qdrant | None,
    ) -> None:
        self._calls = calls
        self._chains = chains
        self._redactor = redactor
        self._keyring = keyring
        self._qdrant = qdrant

    async def space(self, parent: Call) -> Space | None:
        """None if there is no `embeddings` tier that this caller may use."""
        trial = Call(parent.id, {}, MAIN_ROUTES["embeddings"], identity=parent.identity)
        trial.body = {"model": _TIER}
        try:
            await resolve(self._chains, trial)
        except GatewayError:
            return None
        space = space_of(self._redactor, self._keyring, parent.identity, trial.candidates)
        return space._replace(id=self._placed(space.id, parent))

    async def embed(self, parent: Call, excerpts: Sequence[Excerpt]) -> Embedded:
        carrier = bare(parent)
        carrier.carried = {excerpt.text: excerpt.carried for excerpt in excerpts}
        body = {"model": _TIER, "input": [excerpt.text for excerpt in excerpts]}
        reply = await self._calls.post(carrier, "embeddings", body)
        try:
            items = msgspec.json.decode(reply.body, type=_Answer).data
            items.sort(key=lambda item: item.index)
            vectors = np.array([item.embedding for item in items], np.float32)
        except ValueError:
            vectors = np.empty(0, np.float32)
        if len(vectors) != len(excerpts) or not (vectors.size and np.isfinite(vectors).all()):
            message = f"The `embeddings` tier answered {reply.status}, without the vectors."
            raise GatewayError("upstream_error", message)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        space = reply.call.response_headers[SPACE_HEADER].decode()
        return Embedded(self._placed(space, parent), vectors)

    def _placed(self, space: str, parent: Call) -> str:
        needs_privacy = parent.identity is not None and parent.identity.privacy_mode
        in_qdrant = self._qdrant is not None and (self._qdrant.private or not needs_privacy)
        return space + _IN_QDRANT if in_qdrant else space


def bare(call: Call) -> Call:
    """Who made the call, without its body, for work that outlasts it."""
    return Call(call.id, call.headers, identity=call.identity, user=call.user)
