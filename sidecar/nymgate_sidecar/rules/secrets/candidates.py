"""The text that follows a secret's name, which may or may not be its value."""

import re
from typing import NamedTuple

from nymgate_sidecar.rules.secrets.names import WORD, Name
from nymgate_sidecar.rules.values import is_placeholder

# What is said of a password, where one might have stood.
REMARK = re.compile(
    r"\w+(?:ed|ing|ble|ad[ao]|id[ao]|at[ao]|ée?)|(?:in|un|on)?(?:correct|valid|secure|safe)\w?"
    r"|wrong|weak|strong|long|short|gone|lost|fine|ok|okay|good|bad|right|blank|old|new|reset"
    r"|stolen|forgotten|different|simple|private|public|set|not|it|that|this|what|mine|here|there"
    r"|below|above|easy|hard|broken|out|same|error|mismatch|falsch|korrekt|richtig|abgelaufen|weg"
    r"|sicher|ungültig|gesperrt|faux|débil|segura|fraca|fout|onjuist|verlopen|kwijt",
    re.IGNORECASE,
)
_PHRASE = re.compile(r"[a-z]{3,12}(?: [a-z]{3,12}){3,7}(?= *(?:$|[\r\n.,]))")
_FUNCTION_WORD = re.compile(
    r"\b(?:the|and|but|for|not|too|has|was|are|with|that|this|from|when|any|again|still|very|now"
    r"|you|your|since|because|used|will|being|der|die|das|und|nicht|que|les|des|pas|een|het|niet)\b"
)


class Value(NamedTuple):
    text: str
    start: int
    end: int
    quote: str | None
    # What joins it to its name: "=", ": ", "is".
    link: str

    @property
    def is_code(self) -> bool:
        if self.quote not in (None, "`") or _GENERATED.fullmatch(self.text):
            return False
        return _EXPRESSION.fullmatch(self.text) is not None

    @property
    def is_unwordlike(self) -> bool:
        return " " not in self.text and _DIGIT_OR_SYMBOL.search(self.text) is not None


# Both cases and a digit, and nothing like a word: a generator's work, brackets and all.
_GENERATED = re.compile(r"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)(?!.*[a-z]{4})[^,]{8,64}")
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
# A quote inside an unquoted value that ends its line, unlike one that closes a string around it.
_AFTER_INNER_QUOTE = re.compile(
    r"""(?<![(\[])["'`](?![,;:)\]}>/\\])\S{1,200}+(?=[ \t\r]*(?:\n|$))"""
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
    if value == match["bare"] and (rest := _AFTER_INNER_QUOTE.match(text, match.end())):
        value += rest[0]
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


def as_passphrase(value: Value, text: str) -> Value | None:
    """The value with the words after it, if they are four or more and make no sentence."""
    phrase = None if value.quote else _PHRASE.match(text, value.start)
    if not phrase or _FUNCTION_WORD.search(phrase[0]) or WORD.search(phrase[0]):
        return None
    return value._replace(text=phrase[0], end=phrase.end())
