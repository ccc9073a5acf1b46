"""Cuts a long text where it does least harm."""

from collections.abc import Iterator


def pieces(text: str, limit: int) -> Iterator[str]:
    """`text` in parts of at most `limit` characters, cut after a line or a word where one ends."""
    start = 0
    while start < len(text):
        end = start + limit
        if end < len(text):
            cuts = (text.rfind(gap, start + limit // 2, end) + 1 for gap in "\n ,")
            end = next(filter(None, cuts), end)
        if text[start:end].strip():
            yield text[start:end]
        start = end


def beginning(text: str, limit: int) -> str:
    """Not `text[:limit]`: half of an address or a key would escape the detector."""
    return text if len(text) <= limit else next(pieces(text, limit), "")
