"""A text's words as keyed numbers, which match for one owner and mean nothing for another."""

import re
import unicodedata
from collections.abc import Iterator

from nymgate.memory.address import Address
from nymgate_middleware.keyring import Keyring

WORD_BYTES = 4

# Thai, Lao, Myanmar, Khmer, Chinese, Japanese and Korean, which are indexed by pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3040-\u9fff\uac00-\ud7ff"
# Python's \w leaves out the vowel signs of Indic scripts.
_WORD = re.compile(f"([{_UNSPACED}]+)|(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0981-\u0dff])+")
_ACCENT = re.compile("[\u0300-\u036f]")


def keyed_words(keyring: Keyring, owner: Address, text: str) -> bytes:
    """Each distinct word once."""
    digest = keyring.digester("memory word", f"{owner.tenant}/{owner.key}/{owner.user}")
    return b"".join(sorted({digest(word)[:WORD_BYTES] for word in set(words_of(text))}))


def words_of(text: str) -> Iterator[str]:
    import Stemmer

    # A stemmer must not be shared between threads, and is cheap to make without its cache.
    stem = Stemmer.Stemmer("english", 0).stemWord
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    for match in _WORD.finditer(unicodedata.normalize("NFC", plain)):
        if run := match[1]:
            yield from (run[at : at + 2] for at in range(max(len(run) - 1, 1)))
        else:
            yield stem(match[0])
