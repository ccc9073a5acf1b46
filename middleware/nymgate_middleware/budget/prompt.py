"""A close bound on a prompt's tokens, for calls near a cap.

A request's bytes are several times its tokens, and would strand the end of every budget. But most
of a prompt has been sent before, as instructions, tools or history, and the provider counted that.
"""

import re
from collections import Counter

import msgspec

from nymgate_middleware.wire.shape import Json

_SETTINGS = ("model", "stream_options")
# What is left of a message's JSON after this, and added to bare text, is 8 for a turn's markers.
_MESSAGE_SYNTAX = 15
_TURN_MARKERS = 6
_INLINE_MEDIA = re.compile(
    rb'"(?:url|image_url|file_data|data)":"(?:data:[\w.+/-]+;base64,)?[A-Za-z0-9+/=]{4096,}'
)
_MEDIA_TOKENS = 4096
_PARTS_KEPT = 256
# Even small vocabularies have a token for a space and a letter, and for a vowel beside one of
# the commonest consonants. Those letters become `c` and `a` here.
_SOUNDS = bytes.maketrans(b"bdghlmnprsteiou", b"cccccccccccaaaa")
_PAIRS = (b" c", b" a", b"ca", b"ac")

# The most tokens that each message, tool or text can come to, under its hash. No text is kept.
Parts = Counter[int]
# A request's size in bytes, the prompt tokens reported for it, and its parts if they were weighed.
Sample = tuple[int, int, Parts | None]


def parts_of(body: Json) -> Parts:
    parts: Parts = Counter()
    for name, value in body.items():
        if name in _SETTINGS or type(value) not in (str, list, dict):
            continue
        # Token ids are one part.
        is_several = type(value) is list and value and type(value[0]) is not int
        for item in value if is_several else [value]:
            encoded = msgspec.json.encode(item)
            text, media = _INLINE_MEDIA.subn(b"", encoded)
            is_message = type(item) is dict and "role" in item and "content" in item
            markers = -_MESSAGE_SYNTAX if is_message else _TURN_MARKERS
            parts[hash((name, encoded))] += _most_in(text) + media * _MEDIA_TOKENS + markers
    return parts


def _most_in(text: bytes) -> int:
    """A token for each byte, or pair of them. That is about three times English prose's count."""
    sounds = text.translate(_SOUNDS)
    for pair in _PAIRS:
        sounds = sounds.replace(pair, b".")
    return len(sounds)


def heaviest(parts: Parts) -> Parts:
    """Leaving a part out of a sample only raises the next bound."""
    return Counter(dict(parts.most_common(_PARTS_KEPT)))


def most_tokens(parts: Parts, sample: Sample | None, *, same_tokeniser: bool) -> int:
    """Exact for a repeat of the sample. What is new counts at its most."""
    _, tokens, known = sample or (0, 0, None)
    return tokens + (parts - known if known and same_tokeniser else parts).total()
