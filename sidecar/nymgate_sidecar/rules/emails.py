"""Email addresses, at any domain: internal ones are in no list of public suffixes."""

import re
from collections.abc import Iterator

from nymgate_sidecar.spans import Span

# Not \w: Chinese and Japanese run up to an address without a space.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏͰ-ӿḀ-ỿ"
_AT = re.compile(r"@| ?[\[({] ?(?:at|AT|@) ?[\])}] ?")
_AT_HINT = re.compile(r"@|(?:at|AT) ?[\])}]")
_DOT = r"(?:\.| ?[\[({] ?(?:dot|DOT|\.) ?[\])}] ?)"
_DOMAIN = re.compile(
    rf"(?:[{_LETTER}0-9][{_LETTER}0-9_-]{{0,62}}+{_DOT}){{1,8}}"
    rf"(xn--[a-z0-9-]+|[{_LETTER}]{{2,24}}+)(?![0-9]|\([\w)])"
)
# Read backwards from the @, so that no search ever restarts inside a long token.
_MAILBOX_BACKWARDS = re.compile(
    rf"(?:[{_LETTER}0-9_.+%-]|['’](?=[{_LETTER}]+(?![{_LETTER}]))(?![bfru]\W))*[{_LETTER}0-9_]"
)
_SPELLED_OUT = re.compile(
    r"(?<![\w.-])(?:[\w.-]{1,40}+ dot ){0,3}[\w.-]{1,40}+ at (?!the )(?:[\w-]{1,40}+ dot ){1,3}"
    r"(?:com|org|net|edu|gov|[a-z]{2})\b"
)
# Before the @ of user:password@host.
_URL_CREDENTIALS = re.compile(r"""://(?:[^\s/:"',;]*|[^\s/:"']*:(?!\d+[/?,])[^\s"']*)$""")
# icon@2x.png, getty@tty1.service
_FILE_TYPE = re.compile("png|jpe?g|gif|svg|webp|m?js|css|html|json|ya?ml|txt|tgz|service|socket")


def find(text: str) -> Iterator[Span]:
    if " dot " in text:
        yield from (Span(*match.span(), "EMAIL") for match in _SPELLED_OUT.finditer(text))
    if not _AT_HINT.search(text):
        return
    for at in _AT.finditer(text):
        domain = _DOMAIN.match(text, at.end())
        if not domain or _FILE_TYPE.fullmatch(domain[1]):
            continue
        before = text[max(0, at.start() - 128) : at.start()]
        mailbox = _MAILBOX_BACKWARDS.match(before[::-1])
        if not mailbox or mailbox[0][::-1] == "git":
            continue
        if "://" in before and _URL_CREDENTIALS.search(before) and not _is_login(text, domain):
            continue
        yield Span(at.start() - mailbox.end(), domain.end(), "EMAIL")


def _is_login(text: str, domain: re.Match[str]) -> bool:
    """As in smtp://name@example.com:password@host."""
    return re.match(r"(?::[^\s/]*)?@", text[domain.end() : domain.end() + 128]) is not None
