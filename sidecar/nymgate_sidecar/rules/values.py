"""Judgements on a value by itself, whatever rule found it."""

import re

from nymgate_sidecar.model import lexicon

_PLACEHOLDER = re.compile(
    r"""\$\{.* | \$\(.* | \$[A-Z_][A-Z0-9_]* | \$[a-z_]+ | \$\d | \$env:.* | %[A-Z_]+% | \#\{.*
    | \{\{.* | .*\{[\w.\[\]'"()!:]*\}.* | <.*> | \[[A-Za-z_ ]*\]
    | (?:%(?:\(\w+\))?[srdvq]\W?)+ | @[A-Z_]+@
    | (?:env|file|vault|op|secret|arn):\S+ | ![A-Za-z_]+ | __\w+__
    | \W* | [\w-]*(?:\*{3}|\.{3}|…|•{3}).*
    | (?i:
        (?:\w+[-_])*x{3,}(?:[-_]x+)* | (?:\w{2,4}[-_])?(?:your|insert|enter|replace|put)[-_ ].*
      | .*[-_ ]here | your(?:api|pass|secret|token|key)[a-z]*
      | redacted | placeholder | todo | tbd | n/a | unknown | hidden | masked | filtered | empty
      | none | null | nil | undefined | true | false | yes | no | on | off | required | optional
      | str | string | bytes | int | integer | bool | boolean | number | any | object | text
      | unicode | char | varchar | secretstr
    )""",
    re.VERBOSE | re.DOTALL,
)
_WORDS = re.compile(
    r"(?:(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z]{2,}(?![a-z]))\d{0,3}+[-_./: ]{0,2}+)++"
)


def is_placeholder(value: str) -> bool:
    """Whether this stands where a value would: ${API_KEY}, <password>, None, str."""
    return len(value) < 200 and _PLACEHOLDER.fullmatch(value) is not None


def looks_random(value: str, shortest: int) -> bool:
    """Whether a machine made this, unlike an identifier or a path, which are made of words."""
    return (
        len(value) >= shortest
        and value.isascii()
        and " " not in value
        and any(character.isalpha() for character in value)
        and not _WORDS.fullmatch(value.lstrip("_./~-"))
    )


def is_distinctive(value: str) -> bool:
    """Whether this may be masked wherever else it stands."""
    if value.isdigit():
        return len(value) > 6
    return len(value) > 3 and lexicon.is_distinctive(value)
