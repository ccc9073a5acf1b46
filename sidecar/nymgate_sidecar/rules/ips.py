"""Public IP addresses. Private and loopback ones identify nobody, and answers depend on them."""

import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from nymgate_sidecar.rules.labels import OTHER, label_before
from nymgate_sidecar.spans import Span

_V4 = re.compile(r"\d(?<![A-Za-z0-9]\d)(?<!\d\.\d)\d{0,2}(?:\.\d{1,3}){3}(?!\w|\.\d)", re.ASCII)
_V6_HINT = re.compile(r":[0-9a-fA-F]{0,4}:[0-9a-fA-F]{0,4}:|::")
_V6 = re.compile(
    r"(?<!\w)(?<![0-9a-f]{2}:)(?<!::)[0-9a-f]{3,4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}"
    r"(?!\w|:[0-9a-f]{1,4}\b)",
    re.ASCII | re.IGNORECASE,
)
# Logs that were edited for sharing use these in place of public addresses.
_DOCUMENTATION = [
    ip_network(block)
    for block in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")
]
_VERSION_WORD = re.compile(r"(?:version|\bver|\bv|release|build|identifier|oid)\W{1,4}$", re.I)
_PACKAGE_BEFORE = re.compile(r"(?:[=~<>]= ?|\b[A-Z][A-Za-z]+/|[a-z][-_]|\([<>=]{1,2} |\(\d:)$")
_PEER_BEFORE = re.compile(r"\b(?:from|for|to|via)\W{1,2}$", re.IGNORECASE)
_VERSION_AFTER = re.compile(r"[-+~][A-Za-z]|-\d{1,2}(?![\d.])|\.(?:dev|post|rc|tar|zip|jar|dist)")
_PORT = re.compile(r"(?::| port )\d{2,5}\b")


def find(text: str) -> Iterator[Span]:
    for match in _V4.finditer(text):
        if _is_public(match[0]) and not _is_version(text, match):
            yield Span(*match.span(), "IP")
    if _V6_HINT.search(text):
        for match in _V6.finditer(text):
            # Slices (a[100::2]) and scoped names (add::face) also parse as addresses.
            plausible = match[0].count(":") == 7 or re.match(r"2[0-9a-fA-F]{3}:\w", match[0])
            if plausible and _is_public(match[0]):
                yield Span(*match.span(), "IP")


def _is_public(candidate: str) -> bool:
    try:
        address = ip_address(candidate)
    except ValueError:
        return False
    if address.is_global:
        return not address.is_multicast
    return any(address in block for block in _DOCUMENTATION)


def _is_version(text: str, match: re.Match[str]) -> bool:
    """Or a section's number, or an object identifier."""
    start, end = match.span()
    before = text[max(0, start - 16) : start]
    if before.endswith("//") or _PORT.match(text, end):
        return False
    parts = [int(part) for part in match[0].split(".")]
    if parts[2:] == [0, 0] or _VERSION_WORD.search(before):
        return True
    if (parts[0] < 30 or 0 in parts) and (
        _PACKAGE_BEFORE.search(before) or _VERSION_AFTER.match(text, end)
    ):
        return True
    # They are made of small numbers, and few addresses are.
    if parts[0] > 12 or sorted(parts)[-2] >= 30 or len(set(parts)) == 1:
        return False
    label = label_before(text, start)
    if label == "IP" or (label != OTHER and _PEER_BEFORE.search(before)):
        return False
    return label == OTHER or max(parts) < 30 or parts[0] < 3
