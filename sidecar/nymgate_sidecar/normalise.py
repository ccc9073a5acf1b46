"""Undo escapes and look-alike characters, keeping the way back to the original offsets."""

import html
import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

from nymgate_sidecar.spans import Span

_INVISIBLE = (
    "\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e007f"
)
_DASHES = "\u2010-\u2013\u2212"
_ACCENTS = "\u0300-\u034e\u0350-\u036f"
_SURROGATES = "\ud800-\udfff"
_OTHER_DIGITS = "\u0660-\u0669\u06f0-\u06f9\u0966-\u096f"
_OTHER_FORMS = (
    "\u00a0\u2000-\u200a\u2024\u202f\u205f\u3000\ufb00-\ufb06\ufe50-\ufe6b\uff01-\uff5e"
    "\U0001d400-\U0001d7ff"
)
_LOOK_ALIKES = f"{_INVISIBLE}{_DASHES}{_SURROGATES}{_OTHER_DIGITS}{_OTHER_FORMS}"

_HEX = "[0-9a-fA-F]"
_BYTE = r"(?:%(?:25)?|\\x)"
_TAIL = f"(?:{_BYTE}[89abAB]{_HEX})"
_UNIT = r"\\{1,2}u"
_DISGUISES = {
    "path": r"""\\(?<=\b[C-H]:\\)[^\s"']*""",  # in C:\Users\nancy, \n is no line end
    "colour": r"(?:\x1b|\\{1,2}(?:u001[bB]|x1[bB]|033))\[[0-9;]{0,20}[mK]",  # of a terminal
    "control": r"\\{1,4}[nrt]",
    "quoted": r"""\\{1,3}["'/@_]""",
    "utf16": f"{_UNIT}[dD][89abAB]{_HEX}{{2}}{_UNIT}[dD]{_HEX}{{3}}|{_UNIT}{_HEX}{{4}}",
    "utf8": f"{_BYTE}(?:0[9aAdD]|[2-7]{_HEX}|[c-fC-F]{_HEX}{_TAIL}{{1,3}})",
    "entity": f"&(?:#[0-9]{{2,6}}|#[xX]{_HEX}{{2,5}}|[A-Za-z]{{2,8}});",
    "accents": f"[{_ACCENTS}]{{1,4}}",
    "character": f"[{_LOOK_ALIKES}]",
}
_DISGUISE = re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in _DISGUISES.items()))
# A bare character class is searched many times faster than the alternatives above.
_DISGUISE_START = re.compile(rf"[\\%&\x1b{_ACCENTS}{_LOOK_ALIKES}]")


class Normalised:
    """A text as a reader would take it, in `text`."""

    def __init__(self, original: str) -> None:
        # For each replacement: where it starts in `text`; and its end there, with what it replaced.
        self._starts: list[int] = []
        self._edits: list[tuple[int, int, int]] = []
        parts: list[str] = []
        position = copied = length = 0
        while suspect := _DISGUISE_START.search(original, position):
            match = _DISGUISE.match(original, suspect.start())
            position = (match or suspect).end()
            if match is None or match.lastgroup == "path":
                continue
            start = match.start()
            if match.lastgroup == "accents" and start > copied:
                start -= 1
            plain = _reveal(match.lastgroup, original[start:position])
            parts += (original[copied:start], plain)
            length += start - copied
            self._starts.append(length)
            length += len(plain)
            self._edits.append((length, start, position))
            copied = position
        self.text = "".join(parts) + original[copied:]

    def original_span(self, span: Span) -> Span:
        """Move a span of `text` to the original, never cutting an escape in two."""
        if not self._edits:
            return span
        return span._replace(start=self._source(span.start)[0], end=self._source(span.end - 1)[1])

    def _source(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._starts, offset) - 1
        if index >= 0:
            end, original_start, original_end = self._edits[index]
            if offset < end:
                return original_start, original_end
            offset += original_end - end
        return offset, offset + 1


@lru_cache(maxsize=4096)
def _reveal(kind: str, disguise: str) -> str:
    match kind:
        case "colour":
            return ""
        case "control":
            return {"n": "\n", "r": "\r", "t": "\t"}[disguise[-1]]
        case "quoted":
            return disguise[-1]
        case "utf16":
            plain = bytes.fromhex(re.sub(_UNIT, "", disguise)).decode("utf-16-be", "replace")
        case "utf8":
            octets = re.findall(f"{_BYTE}({_HEX}{{2}})", disguise)
            plain = bytes.fromhex("".join(octets)).decode(errors="replace")
        case "entity":
            plain = html.unescape(disguise)
        case _:
            plain = disguise
    plain = re.sub(f"[{_INVISIBLE}]", "", plain)
    plain = re.sub(f"[{_DASHES}]", "-", plain)
    plain = re.sub(f"[{_SURROGATES}]", "\ufffd", plain)
    plain = re.sub(f"[{_OTHER_DIGITS}]", lambda digit: str(int(digit[0])), plain)
    return unicodedata.normalize("NFKC", plain)
