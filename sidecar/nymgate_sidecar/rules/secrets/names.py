"""Words that introduce a secret."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    PASSWORD = auto()  # a person chose it, so anything may be one
    PIN = auto()
    CREDENTIAL = auto()  # api_key, access_token
    QUALIFIED = auto()  # PASSWORD_ADMIN, but also PASSWORD_HASHER
    VAGUE = auto()  # key, token: code uses these words for much else


class Name(NamedTuple):
    """A whole identifier that ends in one of the words, such as DB_PASSWORD or --api-key."""

    text: str
    start: int
    end: int
    kind: Kind


_PINS = ("pin", "cvv", "cvc")
_PASSWORDS = (
    "password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "secret", "passwort",
    "kennwort", "mot de passe", "mot_de_passe", "motdepasse", "mdp", "contraseña", "contrasena",
    "senha", "palavra-passe", "wachtwoord", "psk",
)  # fmt: skip
_TOKENS = (
    "token", "key", "auth", "authorization", "credential", "credentials", "cookie", "sessionid",
    "sig", "signature", "salt", "clave", "chave", "clé", "chiave", "schlüssel", "sleutel",
)  # fmt: skip
_ANY = "|".join(_PINS + _PASSWORDS + _TOKENS)
# For text in lower case. Without groups, the search skips to the words' first letters.
WORD = re.compile(
    f"(?:{_ANY})"
    r"([_-]?(?:hash|value|base|b64|data|confirmation|prod|dev|staging|old|new|\d{1,2})"
    rf"|(?P<qualifier>_(?!(?:id|{_ANY})=)[a-z]{{2,16}}(?==))|)(?![\w-])"
)
_IDENTIFIER_BACKWARDS = re.compile(r"[\w.-]{0,40}")
_JOINED_TO = re.compile(r"(?:db|pg|user|admin|root|ssh|sql|smtp|new|old|require|master|store)$")
_CREDENTIAL = re.compile(
    r"(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|client|app"
    r"|subscription|shared|refresh|bearer|session|bot|admin)[ _.-]?(?:key|token)$"
)
_NOT_SECRET = re.compile(
    r"(?:pub|public|publishable|page|next|continuation|idempotency|cache|primary|foreign|sort"
    r"|partition|host|object|s3|row|gpg|sync|request)[ _.-]?(?:key|token)$"
)


def find(text: str) -> Iterator[Name]:
    # İ is the one letter whose lower case is longer, which would shift the offsets.
    lowered = text.replace("İ", "I").lower()
    for match in WORD.finditer(lowered):
        start, end = match.start(), match.start(1)
        before = text[max(0, start - 40) : start]
        head = _IDENTIFIER_BACKWARDS.findall(before[::-1])[0][::-1]
        phrase = lowered[max(0, start - 16) : end]
        kind = _kind(head, text[start:end], phrase)
        if match["qualifier"]:
            kind = Kind.QUALIFIED if kind in (Kind.PASSWORD, Kind.CREDENTIAL) else None
        if kind:
            yield Name(head + text[start : match.end()], start - len(head), match.end(), kind)


def _kind(head: str, word: str, phrase: str) -> Kind | None:
    if _CREDENTIAL.search(phrase):
        return Kind.CREDENTIAL
    # "bypass" and "monkey" are other words, unlike "dbPass" and "PGPASS".
    glued = head[-1:].isalpha() and not (head[-1].islower() and word[0].isupper())
    if glued and len(word) <= 4 and not _JOINED_TO.search(head.lower()):
        return None
    if word.lower() in _PINS:
        return Kind.PIN
    if word.lower() in _PASSWORDS:
        return Kind.PASSWORD
    return None if _NOT_SECRET.search(phrase) else Kind.VAGUE
