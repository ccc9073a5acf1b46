"""Recognises an event that differs from an earlier one only in its piece of text, unparsed.

Most events of a stream are such, and parsing each would double the cost of restoring.
"""

import re

import msgspec

# A piece without escapes, or a field that changes with each event and means nothing to restoring.
# Text inside a JSON string has its quotes escaped, so it cannot match.
_VARYING = re.compile(
    rb'"(?:(content|text|delta|arguments|partial_json|thinking|reasoning(?:_content)?)'
    rb'": ?"([^"\\\x00-\x1f]*+)"|obfuscation": ?"[A-Za-z0-9]*+"|sequence_number": ?[0-9]++)'
)


class Lookalike:
    def __init__(self, parts: list[bytes], at: int) -> None:
        self._parts = parts
        self._at = at

    @classmethod
    def of(cls, raw: bytes, key: str, piece: str) -> "Lookalike | None":
        """None unless `piece` stands plainly under `key`, and no other piece does."""
        parts = _VARYING.split(raw)
        # The bytes between matches, a key and a piece take turns.
        places = [at for at in range(2, len(parts), 3) if parts[at] is not None]
        if len(places) != 1:
            return None
        [at] = places
        found = parts[at - 1], parts.pop(at)
        return cls(parts, at) if found == (key.encode(), piece.encode()) else None

    def piece_of(self, raw: bytes) -> str | None:
        parts: list[bytes] = _VARYING.split(raw)
        try:
            piece = parts.pop(self._at)
            return piece.decode() if parts == self._parts else None
        except (IndexError, UnicodeDecodeError):
            return None


def with_piece(raw: bytes, piece: str) -> bytes:
    """An event that `piece_of` could read, with another piece in it."""
    start, end = next(match for match in _VARYING.finditer(raw) if match[1]).span(2)
    return raw[: start - 1] + msgspec.json.encode(piece) + raw[end + 1 :]
