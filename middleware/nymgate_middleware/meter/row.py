"""The usage row. It holds no part of a prompt or an answer."""

import msgspec

# Far above any real call, and low enough that no count can overflow a column of the store.
MAX_TOKENS = 10**9
MAX_NANODOLLARS = 10**15


class Row(msgspec.Struct, array_like=True, gc=False):
    """Journals on disk hold these by position: add a field at the end, with a default."""

    # When the call began, in milliseconds since the epoch. With `id`, it identifies the row.
    at: int
    id: str
    tenant_id: str
    key_id: str
    # The end user's keyed hash, and their id encrypted.
    user_hash: str | None
    user_sealed: bytes | None
    client_request_id: str | None
    parent_id: str | None
    route: str
    provider: str
    model: str
    # None if the process died before it could answer.
    status: int | None = None
    # What the call counts for against a cap on requests: 1 or 0.
    requests: int = 1
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    # None if the model has no known price.
    nanodollars: int | None = 0
    estimated: bool = False
    cache_hit: bool = False
    latency_ms: int | None = None
    # The failed attempts, as JSON.
    attempts: str | None = None
    # As in X-Nymgate-Redacted.
    redacted: str | None = None
