"""Secrets that are given to a name: in env files, YAML, JSON, XML, queries and code."""

import re

from nymgate_sidecar.rules.secrets.names import REMARK, WORD, Kind, Name, Value, after, read_value
from nymgate_sidecar.rules.values import looks_random

_ASSIGNED = after(
    r"""(?:["'`]\]?|\*\*)?(?P<link>
        :\ ?[\w\[\]|\ ]{2,24}\ =\ (?=["'])                        # with a type
      | \ value=(?=["']) | ,?\s{1,24}["']?value["']?:\ ?          # a name and value pair
      | :\r?\n(?=[^\s:]+\r?(?:\n|$))                              # on a line of its own
      | [\ \t]{0,24}(?::=|=>|:\*\*|[:=](?![:=]))[\ \t]{0,24}
      | >(?=[^<\s]+</)
      | (?:(?<=["']),\ |\()(?=["'][^"'\n]+["']\))                 # an argument
    )"""
)
_REFERENCE = re.compile(r"[A-Z]+(?:_[A-Z]+\d?)+|https?://.*|\d+(?:\.\d+)+\S*")
_SENTENCE_GOES_ON = re.compile(r" +(?![#/(]|[\w-]+[=:]|-)\S")
_STATEMENT_GOES_ON = re.compile(r"""[,)\]}"':.]|;\s""")
_KEY_ALPHABET = re.compile(r"[\w+/=.~:%|-]+")


def value_of(name: Name, text: str) -> Value | None:
    value = read_value(_ASSIGNED, text, name)
    if value is None or _REFERENCE.fullmatch(value.text):
        return None
    if text.endswith(":", 0, name.start) and value.link == ":":
        return None  # a path with colons, such as an ARN
    if value.link in ("(", ", ") and not (value.is_unwordlike and len(value.text) > 5):
        return None
    # An environment variable's value is never an expression, however it looks.
    literal = name.text.isupper() and value.link == "=" and not value.text.startswith(("/", "os."))
    if value.is_code and (not literal or value.text.endswith(("(", "["))):
        return None
    return value if _fits(name, value, text, literal=literal) else None


def _fits(name: Name, value: Value, text: str, *, literal: bool) -> bool:
    if len(value.text) < 3:
        return False
    match name.kind:
        case Kind.PIN:
            return value.text.isdigit()
        case Kind.VAGUE:
            shortest = {"key": 32, "token": 8}.get(name.text.lower(), 16)
            if literal and name.text.endswith("TOKEN"):
                shortest = 6
            elif not looks_random(value.text, shortest):
                return False
            return len(value.text) >= shortest and bool(_KEY_ALPHABET.fullmatch(value.text))
        case Kind.CREDENTIAL:
            if " " in value.text:
                return False
            if literal or value.is_unwordlike or looks_random(value.text, 8):
                return True
            return bool(value.quote) and not WORD.search(value.text.lower().partition("-")[0])
        case Kind.PASSWORD:
            if literal or value.is_unwordlike:
                return True
            return not _is_caption(name, value) if value.quote else _is_setting(name, value, text)


def _is_caption(name: Name, value: Value) -> bool:
    """A label or a message in a program: PASSWORD = "password", "password": "Enter a password"."""
    lowered = value.text.lower()
    if WORD.fullmatch(lowered):
        return value.text.istitle() or (name.text.isupper() and lowered in name.text.lower())
    if " " in lowered:
        return re.search(r"\b(?:password|secret)s?\b", lowered) is not None and (
            value.text[0].isupper() or lowered.count(" ") > 3
        )
    return lowered.replace("-", "_") == name.text.lower() or name.text.lower() == "pass"


def _is_setting(name: Name, value: Value, text: str) -> bool:
    """Whether a bare word is a value, and no variable, type or start of a sentence."""
    if name.text.lower() == "pass" or REMARK.fullmatch(value.text):
        return False
    if WORD.fullmatch(value.text.lower()):
        # password=password passes a variable on, while YAML has no variables.
        return value.link == ": " and text[value.end : value.end + 1] in ("", "\n", "\r")
    if value.link == " = " and "." in name.text and not name.text.count(".") > 1:
        return False
    return not (
        _SENTENCE_GOES_ON.match(text, value.end) or _STATEMENT_GOES_ON.match(text, value.end)
    )
