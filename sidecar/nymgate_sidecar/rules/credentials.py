"""Secrets that are known by what introduces them: a key, a flag, a header, a URL or a sentence."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules.values import is_distinctive, is_placeholder, looks_random
from nymgate_sidecar.spans import Span

# People choose these, so any value may be one.
_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)?|pwd|pw|pin|kennwort|mot[ _]de[ _]passe|mdp|contraseña"
    r"|contrasena|senha|palavra[ -]passe|wachtwoord|secret|cvv|cvc"
)
# Machines make these, and code uses the same words for much else, so the value must look the part.
_TOKEN = r"token|key|auth|authorization|credentials?|cookie|sessionid|sig|signature|salt|clave|psk"
_CUE = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_TOKEN})"
    r"(?:[_-]?(?:hash|value|base|b64|confirmation|prod|dev|old|new|\d{1,2}))?(?![\w-])"
)
_NAME_BACKWARDS = re.compile(r"[\w.-]*")
_JOINED_NAMES = re.compile(r"(?:db|pg|user|admin|root|api|ssh|mysql|smtp|new|old|require|store)$")
_CREDENTIAL_NAME = re.compile(
    r"(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|client|app"
    r"|subscription|shared|refresh|bearer|session|bot|admin)[ _.-]?(?:key|token)|^token$"
)
_NOT_SECRET_NAME = re.compile(
    r"(?:pub|public|publishable|page|next|continuation|idempotency|cache|primary|foreign|sort"
    r"|partition|host|object|s3|row|gpg|sync)[_.-]?(?:key|token)"
)

_VALUE = r"""(?:[bruf]?(?P<quote>["'`])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\\n])++)(?P=quote)
    | ["']?(?P<bare>(?:[^\s"'`\\]|\\(?![nrt"']))++))"""
_ASSIGNED = re.compile(
    rf"""(?:["'`]\]?|\*\*)?
    (?P<operator>
        :\ ?[\w\[\]|\ ]{{2,24}}\ =\ (?=["'])            # a typed assignment
      | ["']\ value=(?=["']) | ["']?,?\s{{1,24}}["']?value["']?:\ ?    # a name and value pair
      | [\ \t]{{0,24}}(?::=|=>|:\*\*|[:=](?![:=]))[\ \t]{{0,24}}
      | >(?=[^<\s]+</) | (?<=["']),\ (?=["'][^"'\n]+["']\)) | \((?=["'])
    ){_VALUE}""",
    re.VERBOSE,
)
_SPACED = re.compile(rf"(?P<operator>\ ){_VALUE}", re.VERBOSE)
_STATED = re.compile(
    rf"""(?:\ (?:for|to|of|on|für|von|pour|de|du|del|para|per|di|do|da|voor|van)(?:\ [\w@.'-]+){{1,4}}?)?
    \ (?P<operator>is|was|to|ist|lautet|war|est|es|era|è|é|e')
    (?:\ (?:now|still|just|set\ to|jetzt|nu))?(?::\s*|\ ){_VALUE}""",
    re.VERBOSE | re.IGNORECASE,
)
_OWNED = re.compile(
    r"\b(?:my|our|his|her|their|wi-?fi|admin|root|mein|unser|mon|notre|mi|mia|minha|mijn)"
    r" (?:[\w-]+ )?$",
    re.IGNORECASE,
)
_STATE_OF_A_PASSWORD = re.compile(
    r"\w+(?:ed|ing|ble|ad[ao]|id[ao]|at[ao]|ée?)|(?:in|un|on)?(?:correct|valid|secure|safe)\w?"
    r"|wrong|weak|strong|long|short|gone|lost|fine|ok|okay|good|bad|right|blank|old|new|reset"
    r"|stolen|forgotten|different|simple|private|secret|set|not|it|that|this|what|falsch|korrekt"
    r"|richtig|abgelaufen|weg|sicher|ungültig|faux|débil|segura|fraca|fout|onjuist|verlopen|kwijt",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(
    r"""[-!&*@(\[{]*(?:[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[(\[<].*
    | [A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]+)+\W* | [A-Za-z]*(?:_[A-Za-z]+\d?)+\W*
    | [a-z]+(?:[A-Z][a-z]+)+\W* | [A-Za-z]*[,)\]]+[:;]?) | [(\[{].* | [~.]{0,2}/[\w./-]+""",
    re.VERBOSE,
)
_NEXT_SETTING = re.compile(r"[&;,][A-Za-z_][\w.-]*(?:=|$)|</|[,;]$")
_MORE_WORDS = re.compile(r" +(?![#/]|[\w-]+[=:]|-)\S")

_ELSEWHERE = [
    (hint, re.compile(pattern))
    for hint, pattern in {
        "://": r"""://[^\s:/"'<>]{0,128}+:(?!\d+[/?,])([^\s"'<>/]{1,256})@[\w\[{$]""",
        "earer ": r"[Bb]earer ((?=[\w.~+/-]*\d)[\w.~+/-]{7,}[\w~+/-]=*)",
        "ation": r"""(?i)authorization["']?[:=,] ?["']?(?:basic|bearer|token) ([\w.~+/-]{4,}=*)""",
        "curl ": r"""curl [^\n]{0,200}?(?:-u|--user) ?["']?[^\s:]{1,64}:([^\s"']+)""",
        "mysql": r"""mysql\w* [^\n]{0,120}?(?<= )-p["']?([^\s"']{3,})""",
        "sshpass": r"""sshpass -p ?["']?([^\s"']+)""",
        "ookie": r"""(?i)(?:sess\w{0,8}|\bsid|jwt|auth\w{0,8})=([\w%.+/=:-]{16,})""",
        "IDENTIFIED ": r"IDENTIFIED (?:WITH \w+ )?BY '([^'\n]+)'",
    }.items()
]


def find(text: str) -> Iterator[Span]:
    # İ is the one letter whose lower case is longer, which would shift the offsets.
    for cue in _CUE.finditer(text.replace("İ", "I").lower()):
        if found := _value_after(text, cue):
            start, value = found
            yield Span(start, start + len(value), "SECRET", is_distinctive(value))
    for hint, pattern in _ELSEWHERE:
        if hint in text:
            for match in pattern.finditer(text):
                if not is_placeholder(match[1]):
                    yield Span(*match.span(1), "SECRET", is_distinctive(match[1]))


def _value_after(text: str, cue: re.Match[str]) -> tuple[int, str] | None:
    prefix = _NAME_BACKWARDS.match(text[max(0, cue.start() - 40) : cue.start()][::-1])
    name = text[cue.start() - (prefix.end() if prefix else 0) : cue.end()]
    if _ends_another_word(name, len(cue[0])) or _NOT_SECRET_NAME.search(name.lower()):
        return None
    for form, accepts in _FORMS:
        match = form.match(text, cue.end())
        if match is None:
            continue
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if match["quoted"] else _trimmed(match[group], form is _ASSIGNED)
        if not is_placeholder(value) and accepts(name, cue, match, value):
            return match.start(group), value
    return None


def _ends_another_word(name: str, cue_length: int) -> bool:
    """As in "bypass" and "monkey", unlike "dbPass" and "PGPASSWORD"."""
    head, cue = name[:-cue_length], name[-cue_length:]
    if not head[-1:].isalpha() or cue_length > 4 or (cue[0].isupper() and head[-1].islower()):
        return False
    return not (_JOINED_NAMES.search(head.lower()) or _CREDENTIAL_NAME.search(name.lower()))


def _trimmed(value: str, assigned: bool) -> str:
    """An unquoted value, less the punctuation of what is around it."""
    if following := _NEXT_SETTING.search(value):
        if "=" in following[0] or following[0] in ("</", ",", ";"):
            value = value[: following.start()]
    unopened = "".join(close for open_, close in ("()", "[]", "{}") if open_ not in value)
    return value.rstrip(f".,;{unopened}" if assigned else f".,;:?{unopened}")


def _is_assigned(name: str, cue: re.Match[str], match: re.Match[str], value: str) -> bool:
    operator = match["operator"]
    environment = name.isupper() and operator == "=" and name not in ("PWD", "OLDPWD")
    if match["bare"] and not environment and _EXPRESSION.fullmatch(value):
        return False
    if re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|https?://.*", value):
        return False
    if operator in ("(", ", ") and not (_is_unwordlike(value) and len(value) > 5):
        return False
    if not cue["password"]:
        if _CREDENTIAL_NAME.search(name.lower()):
            return looks_random(value, 8) or (
                len(name) > 5 and " " not in value and (environment or _is_unwordlike(value))
            )
        return looks_random(value, 32 if name.lower() == "key" else 16) and _is_unwordlike(value)
    if cue["password"] in ("pin", "cvv", "cvc"):
        return value.isdigit() and len(value) >= (4 if cue["password"] == "pin" else 3)
    if len(value) < 3 or (name.lower() in ("pwd", "oldpwd") and value.startswith("/")):
        return False
    if environment or _is_unwordlike(value):
        return True
    if match["quoted"]:
        return not _is_caption(value, name)
    # A bare word: a setting, unless it is a variable, a type or the start of a sentence.
    rest = match.string[match.start("bare") + len(value) :][:48]
    return not (
        _CUE.search(value.lower())
        or name.lower() == "pass"
        or ("." in name and operator == " = ")
        or _MORE_WORDS.match(rest)
        or rest.startswith((",", ")", '"', "'", ";\n", "."))
        or _STATE_OF_A_PASSWORD.fullmatch(value)
    )


def _is_stated(name: str, cue: re.Match[str], match: re.Match[str], value: str) -> bool:
    if not cue["password"]:
        return looks_random(value, 12) and _is_unwordlike(value) and not _is_code(match, value)
    if name.lower() == "pass" or _is_code(match, value):
        return False
    if (match["quoted"] and match["quote"] != "`") or (_is_unwordlike(value) and len(value) > 2):
        return True
    text = match.string
    return bool(
        match["operator"] != "to"
        and value.isalpha()
        and _OWNED.search(text, max(0, cue.start() - 32), cue.start())
        and not _STATE_OF_A_PASSWORD.fullmatch(value)
        and (value != match["bare"] or _CLAUSE_END.match(text, match.end()))
    )


def _is_spaced(name: str, cue: re.Match[str], match: re.Match[str], value: str) -> bool:
    """--password hunter2, PASSWORD 'hunter2', or "log in with password hunter2"."""
    if _is_code(match, value) or value.startswith("-"):
        return False
    if not cue["password"]:
        credential = name.startswith("--") or name.lower() != "key" or _api_before(match, cue)
        return credential and looks_random(value, 16) and _is_unwordlike(value)
    if name.startswith("--") and len(cue[0]) > 4:
        return not (value.isupper() and value.isalpha()) and not _STATE_OF_A_PASSWORD.fullmatch(
            value
        )
    if name.lower() == "pass" or len(value) < 4:
        return False
    return _is_unwordlike(value) or (name == "PASSWORD" and match["quote"] == "'")


def _api_before(match: re.Match[str], cue: re.Match[str]) -> bool:
    before = match.string[max(0, cue.start() - 16) : cue.end()]
    return _CREDENTIAL_NAME.search(before.lower()) is not None


def _is_code(match: re.Match[str], value: str) -> bool:
    return bool((match["bare"] or match["quote"] == "`") and _EXPRESSION.fullmatch(value))


def _is_unwordlike(value: str) -> bool:
    return " " not in value and re.search(r"\d|\w[!@#$%^&*+?]|[!@#$%^&*]\w", value) is not None


def _is_caption(value: str, name: str) -> bool:
    """A label or a message in a program: PASSWORD = "password", "password": "Enter a password"."""
    if _CUE.fullmatch(value.lower()):
        return value.istitle() or (name.isupper() and value.lower() in name.lower())
    return bool(re.search(r"[ _.-]", value) and _CUE.search(value.lower()) and " " in value) or (
        value.lower().replace("-", "_") == name.lower()
    )


_CLAUSE_END = re.compile(r" *(?:$|\n|[(-]|(?:and|but|so|und|et|y|e|en|if|please)\b)")
_FORMS = [(_ASSIGNED, _is_assigned), (_STATED, _is_stated), (_SPACED, _is_spaced)]
