"""The pseudonyms of one call, and the values behind them."""

import hmac
from itertools import count

import msgspec

from nymgate_middleware.redaction.jsontext import escaped
from nymgate_middleware.redaction.policy import USER

SUFFIX_LENGTH = 8
# Thirty-two characters, without those that are mistaken for one another (0, o, 1, l).
_ALPHABET = b"abcdefghijkmnpqrstuvwxyz23456789" * 8
_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]


class Entry(msgspec.Struct):
    value: str
    category: str
    suffix: str
    distinctive: bool
    # How the request wrote the value inside so many JSON strings.
    spellings: dict[int, str] = msgspec.field(default_factory=dict)

    @property
    def pseudonym(self) -> str:
        return f"{self.category}_{self.suffix}"

    @property
    def needs_escaping(self) -> bool:
        value = self.value
        plain = value.isprintable() and '"' not in value and "\\" not in value
        return not (plain and {value}.issuperset(self.spellings.values()))

    def spelled(self, depth: int) -> str:
        if depth == 0:
            return self.value
        # A file that held `Zo\u00eb` must get that back, also inside a tool call that writes it.
        once = self.spellings.get(1) or escaped(self.value)
        return self.spellings.get(depth) or escaped(once, depth - 1)


class Vault:
    def __init__(self, key: bytes) -> None:
        self.by_suffix: dict[str, Entry] = {}
        self.categories: set[str] = set()
        # Whether a value came in a text that is one JSON string, so that an answer may be one too.
        self.quoted = False
        self._by_value: dict[str, Entry] = {}
        self._key = key

    def add(self, value: str, category: str, distinctive: bool = False) -> Entry:
        """The entry for `value`. Its first occurrence fixes the category."""
        self.categories.add(category)
        if value not in self._by_value:
            entry = Entry(value, category, self.suffix(value), distinctive)
            self._by_value[value] = self.by_suffix[entry.suffix] = entry
        return self._by_value[value]

    def suffix(self, value: str, domain: str = "") -> str:
        """A suffix that no other value of this call has."""
        for attempt in count():
            digest = hmac.digest(self._key, f"{domain}{attempt}:{value}".encode(), "sha256")
            suffix = digest[:SUFFIX_LENGTH].translate(_ALPHABET).decode()
            taken = self.by_suffix.get(suffix)
            if taken is None or taken.value == value:
                break
        return suffix

    def syllables(self, word: str) -> str:
        """A suffix for embedding input. Models tell these apart far better than random letters."""
        digest = hmac.digest(self._key, f"word:{word}".encode(), "sha256")
        return "".join(_SYLLABLES[byte % len(_SYLLABLES)] for byte in digest[: SUFFIX_LENGTH // 2])

    def hold(self, entry: Entry) -> None:
        """Restore a pseudonym that was made elsewhere."""
        self.categories.add(entry.category)
        self.by_suffix.setdefault(entry.suffix, entry)

    def export(self) -> bytes:
        return msgspec.json.encode(
            [(e.value, e.category, e.suffix, e.distinctive) for e in self.by_suffix.values()]
        )

    def load(self, exported: bytes) -> None:
        for value, category, suffix, distinctive in msgspec.json.decode(exported):
            entry = Entry(value, category, suffix, distinctive)
            self.hold(entry)
            if category != USER:
                self._by_value.setdefault(value, entry)
