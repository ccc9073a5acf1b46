"""Words that introduce a secret, and the value that follows one."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from nymgate_sidecar.rules.values import is_placeholder


class Kind(Enum):
    PASSWORD = auto()  # a person chose it, so anything may be one
    PIN = auto()
    CREDENTIAL = auto()  # api_key, access_token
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
# For text in lower case. Without groups, the search skips to the words' first letters.
WORD = re.compile(
    f"(?:{'|'.join(_PINS + _PASSWORDS + _TOKENS)})"
    r"([_-]?(?:hash|value|base|b64|data|confirmation|prod|dev|staging|old|new|\d{1,2})|)(?![\w-])"
)
_IDENTIFIER_BACKWARDS = re.compile(r"[\w.-]{0,40}")
_JOINED_TO = re.compile(r"(?:db|pg|user|admin|root|ssh|sql|smtp|new|old|require|master|store)$")
_CREDENTIAL = re.compile(
    r"(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|client|app"
    r"|subscription|shared|refresh|bearer|session|bot|admin)[ _.-]?(?:key|token)$"
)
_NOT_SECRET = re.compile(
    r"(?:pub|public|publishable|page|next|continuation|idempotency|cache|primary|foreign|sort"
    r"|partition|host|object|s3|row|gpg|sync)[ _.-]?(?:key|token)$"
)


def find(text: str) -> Iterator[Name]:
    # İ is the one letter whose lower case is longer, which would shift the offsets.
    lowered = text.replace("İ", "I").lower()
    for match in WORD.finditer(lowered):
        start, end = match.start(), match.start(1)
        before = text[max(0, start - 40) : start]
        head = _IDENTIFIER_BACKWARDS.findall(before[::-1])[0][::-1]
        phrase = lowered[max(0, start - 16) : end]
        if kind := _kind(head, text[start:end], phrase):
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


class Value(NamedTuple):
    text: str
    start: int
    end: int
    quote: str | None
    # What joins it to its name: "=", ": ", "is".
    link: str

    @property
    def is_code(self) -> bool:
        return self.quote in (None, "`") and _EXPRESSION.fullmatch(self.text) is not None

    @property
    def is_unwordlike(self) -> bool:
        return " " not in self.text and _DIGIT_OR_SYMBOL.search(self.text) is not None


_DIGIT_OR_SYMBOL = re.compile(r"\d|\w[!@#$%^&*+?]|[!@#$%^&*]\w")
_EXPRESSION = re.compile(
    r"""[-!&*@]*+(?:
        [A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+            # a call or a subscript
        (?:[(\[<{](?:[A-Za-z_$"'(\[].*|\d{0,4}[)\]].*|[)\]].*)?)
      | [A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_]++)++\W*            # an attribute
      | [A-Za-z]*+(?:_++[A-Za-z]++\d?)++\W* | [a-z]++(?:[A-Z][a-z]++)++\W*   # a variable
      | \w{0,2}(?:[,;)}]|&&|\|\|)[^,;]*[:=(].*                        # minified
    ) | [(\[{].* | [~.]{0,2}/[\w./-]+ | 0x[0-9a-fA-F]{1,8}""",
    re.VERBOSE,
)
_NEXT_SETTING = re.compile(r"[&;,][A-Za-z_][\w.-]*+=|</")


def after(link: str) -> re.Pattern[str]:
    """A pattern for `read_value`: the link, then a value in quotes or up to a space."""
    return re.compile(
        rf"""(?:{link})(?:
            [bruf]?(?P<quote>["'`])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\\n])++)(?P=quote)
          | ["'“‘„«]?(?P<bare>(?:[^\s"'`\\“”‘’»]|\\(?![nrt"']))++)
        )""",
        re.VERBOSE | re.IGNORECASE,
    )


def read_value(pattern: re.Pattern[str], text: str, name: Name) -> Value | None:
    match = pattern.match(text, name.end)
    if match is None:
        return None
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else _trimmed(match[group])
    if is_placeholder(value) or (match[group].endswith("...") and len(value) < 8):
        return None
    start = match.start(group)
    return Value(value, start, start + len(value), match["quote"], match["link"])


def _trimmed(value: str) -> str:
    """An unquoted value, less the punctuation of what is around it."""
    if following := _NEXT_SETTING.search(value):
        value = value[: following.start()]
    unopened = "".join(close for opening, close in ("()", "[]", "{}") if opening not in value)
    return value.rstrip(f".,;:{unopened}")


# What is said of a password, where one might have stood.
REMARK = re.compile(
    r"\w+(?:ed|ing|ble|ad[ao]|id[ao]|at[ao]|ée?)|(?:in|un|on)?(?:correct|valid|secure|safe)\w?"
    r"|wrong|weak|strong|long|short|gone|lost|fine|ok|okay|good|bad|right|blank|old|new|reset"
    r"|stolen|forgotten|different|simple|private|public|set|not|it|that|this|what|mine|here|there"
    r"|below|above|easy|hard|broken|out|same|error|mismatch|falsch|korrekt|richtig|abgelaufen|weg"
    r"|sicher|ungültig|gesperrt|faux|débil|segura|fraca|fout|onjuist|verlopen|kwijt",
    re.IGNORECASE,
)
