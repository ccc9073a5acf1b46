"""Secrets that are known by their place in a URL, a header or a command."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules.values import is_placeholder

# Each pattern runs only on a text that holds its hint.
_PLACES = [
    (hint, re.compile(pattern))
    for hint, pattern in [
        ("://", r"""://[^\s:/"'<>]{0,128}+:(?!\d+[/?,])([^\s"'<>/]{1,256})@[\w\[{$]"""),
        ("://", r"://((?=[A-Za-z]*\d)[A-Za-z0-9]{24,128})@\w"),
        ("://", r"""://(?<!http://)(?<!https://)\w{0,64}+:(?!\d+[/?,])([^\s"']{1,128})@\w"""),
        ("red", r"(?i)\bcred(?:ential)?s(?: are|:)? [\w.@-]{1,64}+(?::| / )(\S*\d\S*)(?<![.,;])"),
        (" password", r"(?<!\S)((?=\S{0,64}\d)\S{5,64}+) is (?:my|our|the) (?:\w+ )?password"),
        ("@tcp(", r"""\w:([^\s:"']{1,128})@tcp\("""),
        ("earer ", r"[Bb]earer ((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{7,}[\w~+/-]=*)"),
        (
            "ation",
            r"""(?i)authorization["']?[:=,] ?["']?(?:basic|bearer|token) ([\w.~+/-]{4,}=*)""",
        ),
        ("curl ", r"""(?<=\s)(?:-u|--user) ?["']?[^\s:]{1,64}:([^\s"']+)"""),
        ("mysql", r"""mysql\w{0,8} [^\n]{0,120}?(?<= )-p["']?([^\s"']{3,})"""),
        (" login ", r"""(?:docker|podman|az) login [^\n]{0,120}?-p ["']?([^\s"']{3,})"""),
        ("redis-cli", r"""redis-cli [^\n]{0,120}?-a ["']?([^\s"']{3,})"""),
        ("sshpass", r"""sshpass -p ?["']?([^\s"']+)"""),
        ("ookie", r"(?i)(?:sess\w{0,8}|\bsid|jwt|auth\w{0,8})=([\w%.+/=:-]{16,})"),
        ("IDENTIFIED ", r"IDENTIFIED (?:WITH \w+ )?BY '([^'\n]+)'"),
        ("auth=(", r"""auth=\(["'][^"'\n]{1,64}["'], ?["']([^"'\n]+)["']\)"""),
        ("Private-Lines", r"Private-Lines: \d+\s+((?:\s{0,2}[A-Za-z0-9+/=]{4,}+(?!\S))+)"),
    ]
]


def find(text: str) -> Iterator[tuple[int, int]]:
    for hint, pattern in _PLACES:
        if hint in text:
            for match in pattern.finditer(text):
                if not is_placeholder(match[1]):
                    yield match.span(1)
