"""Plain text, a passage at a time."""

from collections.abc import Iterable, Iterator

from nymgate_sidecar.scrubbing.replacing import replace
from nymgate_sidecar.spans import Detect

_PASSAGE = 100_000
_LONGEST_PASSAGE = 1_000_000


def scrub(lines: Iterable[str], detect: Detect) -> Iterator[str]:
    for passage in _passages(lines):
        yield replace(passage, detect([passage])[0])


def _passages(lines: Iterable[str]) -> Iterator[str]:
    """Cut at an empty line if there is one, and never inside a key block."""
    passage: list[str] = []
    size = 0
    block_opened_at = None
    for line in lines:
        passage.append(line)
        size += len(line)
        if "-----END " in line:
            block_opened_at = None
        elif "-----BEGIN " in line:
            block_opened_at = size
        in_block = block_opened_at is not None and size - block_opened_at < _PASSAGE
        if size > (_LONGEST_PASSAGE if line.strip() else _PASSAGE) and not in_block:
            yield "".join(passage)
            passage, size, block_opened_at = [], 0, None
    yield "".join(passage)
