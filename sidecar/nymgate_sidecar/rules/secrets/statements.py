"""Secrets that follow their name in a sentence or a command: "my password is hunter2"."""

import re

from nymgate_sidecar.rules.secrets.candidates import REMARK, Value, after, as_passphrase, read_value
from nymgate_sidecar.rules.secrets.names import Kind, Name
from nymgate_sidecar.rules.values import looks_random

_OF = "for|to|of|on|at|für|von|pour|de|du|del|para|per|di|do|da|voor|van|api|wi-?fi|i"
_IS = "is|was|be|to|ist|lautet|war|est|es|era|è|é|e'"
_STATED = after(
    rf"""(?:\ (?:{_OF})(?:\ [\w@.'-]{{1,40}}){{0,4}}?)?
    (?:,?\ (?:it|c'|which|has\ been|will|should))?
    (?:\ (?:was\ |is\ )?(?:set|reset|changed))?\ ?(?P<link>(?<=[\ '])(?:{_IS})|'s)
    (?:\ (?:now|still|just|jetzt|nu))?(?:\ ?:\s{{0,4}}|\ )"""
)
_INTRODUCED = after(rf"\ (?:{_OF})(?:\ [\w@.'-]{{1,40}}){{0,4}}?(?P<link>:)\ ")
_SPACED = after(r"(?P<link>\ )")
_OWNED = re.compile(
    r"\b(?:my|our|his|her|their|your|the|wi-?fi|admin|root|mein|unser|das|mon|notre|le|mi|la|mia"
    r"|minha|a|mijn|het) (?:[\w-]+ )?$",
    re.IGNORECASE,
)
_CLAUSE_ENDS = re.compile(r" *(?:$|[\r\n.,;?(-]|(?:and|but|so|und|et|y|e|en|if|please)\b)")
_WORD_OR_MEASURE = re.compile(
    r"[^\W\d]+[!?]+|\d{1,3}(?:-[\w-]+|\+)?|(?i:sha|md|utf|base|aes|rsa)-?\d+|\w+\(\d\)"
)


def value_of(name: Name, text: str) -> Value | None:
    for pattern in (_STATED, _INTRODUCED, _SPACED):
        value = read_value(pattern, text, name)
        if value is None or value.is_code:
            continue
        if value.link == "is" and _is_owned(name, text) and (phrase := as_passphrase(value, text)):
            return phrase
        if _fits(name, value, text):
            return value
    return None


def _fits(name: Name, value: Value, text: str) -> bool:
    spaced = value.link == " "
    if value.text.startswith("-") or (spaced and name.text.lower() == "key"):
        return name.kind is Kind.CREDENTIAL and looks_random(value.text, 12)
    if name.text.lower() == "pass" and (spaced or not value.is_unwordlike):
        return False
    match name.kind:
        case Kind.PIN:
            return value.text.isdigit() and len(value.text) >= 3 + (name.text.lower() == "pin")
        case Kind.CREDENTIAL if not spaced:
            return len(value.text) >= 8 and value.is_unwordlike
        case Kind.CREDENTIAL | Kind.QUALIFIED | Kind.VAGUE:
            return looks_random(value.text, 16) and value.is_unwordlike
    if value.is_unwordlike and len(value.text) > 3 and not _WORD_OR_MEASURE.fullmatch(value.text):
        return True
    if REMARK.fullmatch(value.text.rstrip("!?")):
        return False
    if spaced:
        if name.text.startswith("--") or name.text == "requirepass":
            return not value.text.isupper()
        quoted = value.quote in ("'", '"') and " " not in value.text and len(value.text) > 3
        return quoted and name.text.lower() == "password"
    if value.quote in ("'", '"'):
        return True
    ends_clause = _CLAUSE_ENDS.match(text, value.end) is not None
    return value.link != "to" and len(value.text) > 3 and ends_clause and _is_owned(name, text)


def _is_owned(name: Name, text: str) -> bool:
    """Whether this is somebody's password, unlike in "the secret is patience"."""
    if name.kind is not Kind.PASSWORD or name.text.lower().endswith("secret"):
        return False
    return _OWNED.search(text, max(0, name.start - 32), name.start) is not None
