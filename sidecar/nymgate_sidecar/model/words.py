"""Words, the unit that the model labels, and what their spelling shows."""

import re
import unicodedata
from enum import IntEnum

# `\w` leaves out combining marks: these are the Latin, Hebrew, Arabic, Indic and Thai ones.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0e4e"
_PSEUDONYM = r"[A-Z]{2,20}(?:_[A-Z]{2,20})?_[a-z0-9]{8}(?![^\W_])"
WORD = re.compile(rf"{_PSEUDONYM}|(?:[^\W_]+|[{_MARKS}]+)++|[\n\r]\s*|\t+|(\S)\1*+")

_RANDOM_ID = re.compile(r"(?=.{7})[a-zA-Z]*(?:[0-9]+[a-zA-Z]+){2}|[a-zA-Z0-9]{40}")
_YEAR = re.compile(r"(19|20)\d\d")


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED_CASE = 3
    UNCASED = 4
    LETTERS_AND_DIGITS = 5
    NUMBER = 6
    SYMBOL = 7
    LINE_BREAK = 8
    TAB = 9
    RANDOM_ID = 10
    PSEUDONYM = 11


_SEPARATORS = {"\n": Shape.LINE_BREAK, "\r": Shape.LINE_BREAK, "\t": Shape.TAB}
# What the networks read in place of a word whose own spelling would only cost time.
_STAND_INS = {Shape.LINE_BREAK: "•", Shape.TAB: "|", Shape.RANDOM_ID: "id", Shape.PSEUDONYM: "xxx"}
_NUMBERS_BY_LENGTH = ("5", "25", "250", "2500", "10000", "100000")


def fold(word: str) -> str:
    return unicodedata.normalize("NFKC", word).replace("İ", "i").lower()


def shape_of(word: str) -> Shape:
    if not word[0].isalnum():
        return _SEPARATORS.get(word[0], Shape.SYMBOL)
    if "_" in word:
        return Shape.PSEUDONYM
    if word.isdigit():
        return Shape.NUMBER
    if _RANDOM_ID.match(word):
        return Shape.RANDOM_ID
    if any(map(str.isdigit, word)):
        return Shape.LETTERS_AND_DIGITS
    if word.islower():
        return Shape.LOWER
    if word.istitle():
        return Shape.TITLE
    if word.isupper():
        return Shape.UPPER
    return Shape.UNCASED if word.lower() == word else Shape.MIXED_CASE


def spelling_of(word: str, shape: Shape) -> str:
    """What the networks read. Case is gone from it, and a number keeps only its length."""
    if shape is Shape.NUMBER:
        return "2012" if _YEAR.fullmatch(word) else _NUMBERS_BY_LENGTH[min(len(word), 6) - 1]
    if shape is Shape.SYMBOL:
        # A lone surrogate is a symbol that the tokenizer would refuse.
        return word[0] if word[0].isprintable() else "?"
    return _STAND_INS.get(shape) or fold(word[:40])
