"""Token counts for when the provider reports none."""

import re
from typing import Any

from nymgate_middleware.wire.shape import Json

BYTES_PER_TOKEN = 4
_MEDIA_TOKENS = 1500
_LONG = 2048
_ENCODED_MEDIA = re.compile(r"data:[\w.+/-]+;base64,|[A-Za-z0-9+/]{1024}")

_STRING = rb'":\s*"((?:[^"\\]++|\\.)++)"'
_WRITTEN = re.compile(
    rb'"(?:content|text|arguments|input|partial_json|thinking|reasoning(?:_content)?|refusal)'
    + _STRING
)
# The Responses API streams each piece as a `delta`, and then repeats the whole under other names.
_STREAMED = re.compile(rb'"delta' + _STRING)


def prompt_tokens(body: Json) -> int:
    """By the strings of the request. A token id counts as one, and an image as a typical one."""
    size = 0
    pending: list[Any] = [value for name, value in body.items() if name != "model"]
    while pending:
        node = pending.pop()
        if type(node) is dict:
            pending += node.values()
        elif type(node) is list and node and type(node[0]) is int:
            size += len(node) * BYTES_PER_TOKEN
        elif type(node) is list:
            pending += node
        elif type(node) is str:
            is_media = len(node) > _LONG and _ENCODED_MEDIA.match(node)
            size += _MEDIA_TOKENS * BYTES_PER_TOKEN if is_media else len(node.encode())
    return -(-size // BYTES_PER_TOKEN)


class OutputCount:
    """Counts what the model wrote as it passes, without parsing or keeping it."""

    __slots__ = ("_bytes", "_find", "_pieces")

    def __init__(self, *, responses_stream: bool = False) -> None:
        self._find = (_STREAMED if responses_stream else _WRITTEN).findall
        self._pieces = self._bytes = 0

    def add(self, raw: bytes) -> None:
        for piece in self._find(raw):
            self._pieces += 1
            self._bytes += len(piece)

    @property
    def tokens(self) -> int:
        # Each piece of a stream is at least one token.
        return max(self._pieces, -(-self._bytes // BYTES_PER_TOKEN))
