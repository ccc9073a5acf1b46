"""What large bodies of text in the seven languages say about a word, whatever its case."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nymgate_sidecar.model import FOLDER
from nymgate_sidecar.model.words import WORD, fold

# Each is a level from 0 to 15. All are 0 for a word that the lexicon lacks.
TRAITS = (
    "everyday",  # how common it is as an ordinary word, in the language where it is most common
    "english_frequency",
    "english_capitalised",
    "other_frequency",
    "other_capitalised",
    "given_name",
    "surname",
    "place",
    "other_person",
    "other_place",
    *(f"topic_{number}" for number in range(6)),
)
_COMMON_LEVEL = 5
_SELDOM_LEVEL = 5
_NAME_LEVEL = 9
_SHORT_CHARACTERS = 3
_UNKNOWN = bytes(len(TRAITS) // 2)


def key_of(spelling: str) -> int:
    return zlib.crc32(spelling.encode(errors="replace"))


def unpack(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Reads two levels from each byte: the low halves come first, then the high halves."""
    return np.concatenate([packed & 15, packed >> 4], axis=-1, dtype=np.uint8)


class Lexicon:
    def __init__(self, folder: Path) -> None:
        with np.load(folder / "lexicon.npz") as arrays:
            self._keys: NDArray[np.uint32] = arrays["keys"]
            self._traits: NDArray[np.uint8] = arrays["traits"]

    def packed_traits(self, spelling: str) -> bytes:
        key = np.uint32(key_of(spelling))
        row = min(int(self._keys.searchsorted(key)), len(self._keys) - 1)
        return bytes(self._traits[row]) if self._keys[row] == key else _UNKNOWN

    def traits(self, word: str) -> dict[str, int]:
        packed = self.packed_traits(fold(word))
        levels = [byte & 15 for byte in packed] + [byte >> 4 for byte in packed]
        return dict(zip(TRAITS, levels, strict=True))

    def is_ordinary(self, word: str) -> bool:
        return self.traits(word)["everyday"] >= _COMMON_LEVEL

    def is_plain(self, word: str, level: int) -> bool:
        """Whether it is an ordinary word from this `level` of frequency up, and no known name."""
        traits = self.traits(word)
        named = max(traits["given_name"], traits["surname"], traits["other_person"] - 3)
        return traits["everyday"] >= level and named < _NAME_LEVEL

    def is_never_proper(self, word: str) -> bool:
        """Whether it is common English and seldom capitalised: "type", but not "bill"."""
        traits = self.traits(word)
        common = traits["english_frequency"] >= _COMMON_LEVEL
        return common and traits["english_capitalised"] <= _SELDOM_LEVEL


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon(FOLDER)


def is_distinctive(value: str) -> bool:
    """Whether `value` is safe to mask wherever else it stands, in any case.

    It is not if it is very short, or one ordinary word of the seven languages ("Will", "test").
    """
    if sum(map(str.isalnum, value)) < _SHORT_CHARACTERS:
        return False
    return not (WORD.fullmatch(value) and shipped_lexicon().is_ordinary(value))
