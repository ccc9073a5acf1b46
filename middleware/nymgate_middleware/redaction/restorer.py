"""Puts values back in place of pseudonyms, in a text that may arrive in pieces."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache

from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.jsontext import Nesting
from nymgate_middleware.redaction.vault import SUFFIX_LENGTH, Entry, Vault

_SUFFIX = re.compile(rf"_(?=([A-Za-z0-9]{{{SUFFIX_LENGTH}}}))")
# A capital may start a pseudonym anywhere, a small letter only at the start of a word. Otherwise
# every piece of a stream that ends in "e" would wait to see whether "email_" follows.
_START = r"(?:(?=[A-Z])|(?<![A-Za-z])|(?<=\\[nrtbf])|(?<=\\u....))"
_LOOKBEHIND = len(r"\u0000")
# Markdown escapes an underscore, and JSON escapes that backslash.
_BACKSLASHES = r"\\{0,2}"

# A text, and where values were put into it.
Restored = tuple[str, list[Finding]]


class Pseudonyms:
    """Recognises a vault's pseudonyms, also recased or escaped for Markdown."""

    def __init__(self, vault: Vault) -> None:
        self.entries = vault.by_suffix
        self.quoted = vault.quoted
        self.need_escaping = any(entry.needs_escaping for entry in self.entries.values())
        self._prefix, self._beginning, self._longest = _patterns(frozenset(vault.categories))

    def count(self, text: str) -> int:
        return sum(map(self.entries.__contains__, map(str.lower, _SUFFIX.findall(text))))

    def start_of(self, entry: Entry, text: str, earliest: int, end: int) -> int:
        """Where the prefix that ends at `end` starts, or -1 if there is none."""
        if text.endswith(entry.category, earliest, end):
            return end - len(entry.category)
        prefix = self._prefix.search(text, max(earliest, end - self._longest), end)
        return prefix.start() if prefix else -1

    def unfinished(self, text: str, start: int) -> int:
        """Where the end of `text` starts to be what could still become a pseudonym."""
        if len(text) - start > self._longest:
            start = max(len(text) - self._longest, text.rfind(" ") + 1)
        while match := self._beginning.search(text, start):
            typed = match[match.lastindex].lower() if match.lastindex else ""
            at = bisect_left(self._suffixes, typed)
            if at < len(self._suffixes) and self._suffixes[at].startswith(typed):
                return match.start()
            start = match.start() + 1
        return len(text)

    @cached_property
    def _suffixes(self) -> list[str]:
        return sorted(self.entries)


class Restorer:
    def __init__(self, pseudonyms: Pseudonyms) -> None:
        # Where values were put, in offsets of the restored text.
        self.places: list[Finding] = []
        self._pseudonyms = pseudonyms
        self._before = ""
        self._held = ""
        self._length = 0
        self._nesting = Nesting(quoted=pseudonyms.quoted)
        self._unread: list[str] = []

    def feed(self, piece: str, *, last: bool = False) -> str:
        pseudonyms = self._pseudonyms
        if not pseudonyms.entries:
            return piece
        text, done = self._before + self._held + piece, len(self._before)
        front = ""
        if "_" in text:
            front, done = self._replace(text, done)
        cut = len(text) if last else pseudonyms.unfinished(text, done)
        self._before, self._held = text[:cut][-_LOOKBEHIND:], text[cut:]
        return front + self._count(text[done:cut])

    def _replace(self, text: str, done: int) -> tuple[str, int]:
        """`text` restored from `done` to the end of its last pseudonym, and where that is."""
        pseudonyms = self._pseudonyms
        out: list[str] = []
        for match in _SUFFIX.finditer(text, done):
            entry = pseudonyms.entries.get(match[1].lower())
            if entry and (start := pseudonyms.start_of(entry, text, done, match.start())) >= 0:
                out.append(self._count(text[done:start]))
                done = match.end(1)
                depth = self._depth() if pseudonyms.need_escaping and entry.needs_escaping else 0
                value, wire = entry.spelled(depth), text[start:done]
                span = self._length, self._length + len(value)
                self.places.append(
                    Finding(*span, entry.category, entry.distinctive, depth, wire=wire)
                )
                out.append(self._count(value))
        return "".join(out), done

    def _count(self, text: str) -> str:
        """Notes that `text` goes out."""
        self._length += len(text)
        if self._pseudonyms.need_escaping:
            self._unread.append(text)
        return text

    def _depth(self) -> int:
        text = "".join(self._unread)
        self._unread.clear()
        return self._nesting.feed(text)


def restored(text: str, pseudonyms: Pseudonyms) -> Restored:
    if not pseudonyms.entries or "_" not in text:
        return text, []
    restorer = Restorer(pseudonyms)
    return restorer.feed(text, last=True), restorer.places


@lru_cache(maxsize=256)
def _patterns(categories: frozenset[str]) -> tuple[re.Pattern[str], re.Pattern[str], int]:
    """Patterns for a whole prefix and for any beginning of a pseudonym, and the longest one."""
    steps = [[*_steps(category), _BACKSLASHES] for category in sorted(categories)]
    typed = f"([a-z0-9]{{1,{SUFFIX_LENGTH - 1}}})"
    whole = "|".join("".join(prefix) for prefix in steps)
    begun = "|".join(_any_beginning([*prefix, "_", typed]) for prefix in steps)
    return (
        re.compile(rf"{_START}(?i:{whole})\Z", re.ASCII),
        re.compile(rf"{_START}(?i:{begun})\Z", re.ASCII),
        max((len(c) + 2 * c.count("_") for c in categories), default=0) + 3 + SUFFIX_LENGTH,
    )


def _steps(category: str) -> Iterable[str]:
    for character in category:
        yield from (_BACKSLASHES, "_") if character == "_" else character


def _any_beginning(steps: list[str]) -> str:
    return steps[0] + (f"(?:{_any_beginning(steps[1:])})?" if steps[1:] else "")
