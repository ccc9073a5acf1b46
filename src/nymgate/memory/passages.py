"""Cuts a turn into the passages that are searched, and says how much each matters."""

import re
from collections.abc import Iterator

from nymgate.memory.shapes import Kind
from nymgate_middleware.redaction.carried import Excerpt

# Small embedding models read little more than this.
PASSAGE_CHARACTERS = 800
MAX_PASSAGES = 32

# The better the break, the earlier it stands here.
_BREAKS = [re.compile(mark) for mark in (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")]
_ASKS_TO_KEEP = re.compile(
    r"(?:^|[.!?]\s+)(?:please,? )?(?:remember|don['’]t forget|do not forget|keep in mind)\b"
    r"[^.!?\n]*(?:[.!]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_ONLY_ASKS = re.compile(r"[^.!\n]*[?？]")


def passages(turn: Excerpt) -> list[Excerpt]:
    return turn.parts(_ranges(turn.text))


def weigh(role: str, text: str) -> tuple[Kind, float]:
    if role != "user":
        return "conversation", 0.3
    if _ASKS_TO_KEEP.search(text):
        return "long_term", 0.9
    # A question resembles the next one more than its answer does, and tells less.
    return "conversation", 0.1 if _ONLY_ASKS.fullmatch(text) else 0.5


def _ranges(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for _ in range(MAX_PASSAGES):
        end = _end(text, start)
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def _end(text: str, start: int) -> int:
    limit = start + PASSAGE_CHARACTERS
    if limit >= len(text):
        return len(text)
    for mark in _BREAKS:
        if breaks := list(mark.finditer(text, start + PASSAGE_CHARACTERS // 2, limit)):
            return breaks[-1].end()
    return limit
