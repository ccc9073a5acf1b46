"""Secrets that are given to a name: in env files, YAML, JSON, XML, queries and code."""

import re

from nymgate_sidecar.rules.secrets.candidates import REMARK, Value, after, as_passphrase, read_value
from nymgate_sidecar.rules.secrets.names import WORD, Kind, Name
from nymgate_sidecar.rules.values import looks_random

_ASSIGNED = after(
    r"""(?:["'`]\]?|\*\*)?(?P<link>
        :\ ?[\w\[\]|\ ]{2,24}\ =\ (?=["'])                        # with a type
      | \ value=(?=["']) | ,?\s{1,24}["']?value["']?:\ ?          # a name and value pair
      | :\r?\n(?=[^\s:]+\r?(?:\n|$))                              # on a line of its own
      | :\ [|>][-+]?\r?\n\s{1,40}                                 # a YAML block
      | [\ \t]{0,24}(?::=|=>|:\*\*|[:=](?![:=]))[\ \t]{0,24}
      | >(?=[^<\s]+</)
      | (?:(?<=["']),\ |\()(?=["'][^"'\n]+["']\))                 # an argument
    )"""
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+\d?)+")
_LINK_OR_VERSION = re.compile(r"https?://.*|[~^]?\d+(?:\.\d+)+(?:[-+]\S*)?")
# YAML has no expressions. A type, or the last member of an object in code, can look the same.
_YAML_VALUE = re.compile(
    r"(?![A-Za-z_.]+\.[A-Za-z_]+\s)[\w.-]+(?<!Str)(?<!Type)(?<!Field)(?<!Key)(?<!Token)"
    r"(?: +#.*)?(?:\s*$|\r?\n(?!\s*[})]))"
)
_REST_OF_LINE = re.compile(r"(?: *[^\s#:\\][^\s:\\]*+){0,8}(?<![.,])(?= +#| *(?:\r?\n|$))")
_SENTENCE_GOES_ON = re.compile(r" +(?![#/(]|[\w-]+[=:]|-)\S")
_STATEMENT_GOES_ON = re.compile(r"""[,)\]}"':]|;\s""")
_KEY_ALPHABET = re.compile(r"[\w+/=.~:%|-]+")


def value_of(name: Name, text: str) -> Value | None:
    value = read_value(_ASSIGNED, text, name)
    if value is None or len(value.text) < 3 or _LINK_OR_VERSION.fullmatch(value.text):
        return None
    if text.endswith(":", 0, name.start) and value.link == ":":
        return None  # a path with colons, such as an ARN
    if value.link in ("(", ", ") and not (value.is_unwordlike and len(value.text) > 5):
        return None
    if value.link == ": " and name.kind is Kind.PASSWORD and (phrase := as_passphrase(value, text)):
        return phrase
    literal = _is_literal(name, value, text)
    if not literal and (value.is_code or _VARIABLE_NAME.fullmatch(value.text)):
        return None
    return _to_line_end(name, value, text) if _fits(name, value, text, literal=literal) else None


def _to_line_end(name: Name, value: Value, text: str) -> Value:
    """An unquoted YAML password runs to the end of its line, spaces and all."""
    is_yaml = name.kind is Kind.PASSWORD and value.link == ": " and _opens_line(name, text)
    if is_yaml and not value.quote and (rest := _REST_OF_LINE.match(text, value.end)):
        return value._replace(text=value.text + rest[0], end=rest.end())
    return value


def _opens_line(name: Name, text: str) -> bool:
    before = text[max(0, name.start - 2) : name.start]
    return before in ("", "  ", "- ") or before.endswith(("\n", "\t"))


def _is_literal(name: Name, value: Value, text: str) -> bool:
    """In env and YAML files a value is no expression, however it looks."""
    if name.text.isupper() and value.link == "=":
        return not (value.text.startswith(("/", "os.")) or value.text.endswith(("(", "[")))
    return bool(
        _opens_line(name, text)
        and value.link == ": "
        and name.text.lower() != "pass"
        and _YAML_VALUE.match(text, value.start)
        and not REMARK.fullmatch(value.text)
    )


def _fits(name: Name, value: Value, text: str, *, literal: bool) -> bool:
    match name.kind:
        case Kind.PIN:
            return value.text.isdigit()
        case Kind.QUALIFIED:
            plain = len(value.text) < 7 or value.text.isdigit() or "/" in value.text
            return value.is_unwordlike and not plain
        case Kind.VAGUE:
            return _is_token(name, value, literal=literal)
        case Kind.CREDENTIAL:
            if " " in value.text:
                return False
            if literal or value.is_unwordlike or looks_random(value.text, 8):
                return True
            return bool(value.quote) and not WORD.search(value.text.lower())
        case Kind.PASSWORD:
            if literal or value.is_unwordlike:
                return True
            return not _is_caption(name, value) if value.quote else _is_setting(name, value, text)


def _is_token(name: Name, value: Value, *, literal: bool) -> bool:
    if not _KEY_ALPHABET.fullmatch(value.text):
        return False
    if literal and name.text.endswith("TOKEN"):
        return len(value.text) >= 6
    if name.text.lower().endswith("token"):
        return looks_random(value.text, 8) or (len(value.text) >= 8 and value.text[-3:].isdigit())
    return looks_random(value.text, 32 if name.text.lower() == "key" else 16)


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
    if name.text.lower() == "pass" or name.text.startswith(("self.", "this.")):
        return False
    if REMARK.fullmatch(value.text) or WORD.fullmatch(value.text.lower()):
        return False
    if _SENTENCE_GOES_ON.match(text, value.end):
        return False
    in_a_note = name.text.istitle() and value.link == ": "
    return in_a_note or not _STATEMENT_GOES_ON.match(text, value.end)
