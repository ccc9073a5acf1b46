"""Secrets that are known by their own form: vendors' keys, JWTs and private keys."""

import re
from collections.abc import Iterator

import re2

from nymgate_sidecar.rules.values import is_placeholder

_FORMATS = {
    "OpenAI, Anthropic, OpenRouter, DeepSeek": r"sk-[\w-]{20,}",
    "Nymgate": r"nga?-[\w-]{24,}",
    "Groq, xAI, Perplexity, Replicate, NVIDIA": r"(?:gsk_|xai-|pplx-|r8_|nvapi-)[\w-]{30,}",
    "Hugging Face": r"(?:hf|api_org)_[A-Za-z0-9]{30,}",
    "LangSmith, Pinecone, Tavily": r"(?:lsv2_|pcsk_|tvly-)[\w-]{24,}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "Google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",
    "Azure": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    "GitLab": r"gl(?:pat|ptt|rt|dt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    "Slack": r"xox[abeoprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{10,}",
    "Slack webhook": r"T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/[A-Za-z0-9]{20,}",
    "Discord": r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}|\d{17,20}/[\w-]{60,}",
    "Telegram": r"(?:bot)?\d{8,10}:AA[\w-]{32,}",
    "Stripe": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9+/=]{24,}",
    "Square, Shopify": r"sq0(?:atp|csp)-[\w-]{22,}|shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "Twilio, Mailgun, Mailchimp": r"(?:SK|key-)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d{1,2}\b",
    "SendGrid, Brevo": r"SG\.[\w-]{16,}\.[\w-]{16,}|xkeysib-[\w-]{64,}",
    "Registries": r"npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{40,}|(?:dckr_pat|rubygems)_[\w-]{24,}",
    "DigitalOcean, Databricks": r"do[opr]_v1_[0-9a-f]{64}|dapi[0-9a-f]{32}(?:-\d)?",
    "HashiCorp": r"hv[sbr]\.[\w-]{24,}|\w{14}\.atlasv1\.[\w=-]{60,}",
    "Doppler": r"dp\.[a-z]{2}\.[\w.-]{40,}",
    "Atlassian, Linear, Notion": r"AT[AC]TT3[\w=-]{40,}|(?:lin_api|ntn|secret)_[A-Za-z0-9]{40,}",
    "Grafana, Sentry, New Relic": r"(?:glsa|glc|sntry[su])_[\w+/=]{32,}|NRAK-[A-Z0-9]{27}",
    "Supabase, Tailscale, Postman": r"(?:sbp_|sb_secret_|tskey-|PMAK-)[\w-]{24,}",
    "age": r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    "JWT": r"eyJ[\w-]{8,}(?:\.[\w-]*){1,3}\.[\w-]+|eyJ[\w-]{8,}\.eyJ[\w-]{8,}",
    "Password hashes": r"\$2[aby]\$\d\d\$[\w./]{53}|\$(?:argon2\w+|[56y])\$[\w./+=,$]{30,}",
    "PEM in base 64": r"LS0tLS1CRUdJTi[\w+/]{0,20}(?:UFJJVkFU|BSSVZBV|QUklWQV)[\w+/=]+",
}
_ANY_FORMAT = "|".join(_FORMATS.values())
# RE2 tries all formats in one quick pass. Python's engine, whose offsets need no conversion, then
# runs on the few texts that hold one.
_HOLDS_KEY = re2.compile(rf"(?:^|[^A-Za-z0-9])(?:{_ANY_FORMAT})".encode())
_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{_ANY_FORMAT})", re.ASCII)
_SHORTEST = 15
# Style sheets and package names begin like keys: sk-circle-bounce-delay.
_SLUG = re.compile(r"(?:[a-z]{1,15}[_-]+){2,}[a-z]{0,15}\d{0,2}")

_KIND = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# As `cat -n`, `grep -n` and coding agents number lines.
_NUMBERING = r"(?:[\w./-]{1,80}:)?\d{1,7}(?:[\t→:|]|\\+t|-(?=[^-]|-{5}))"
_BREAK = rf"""(?:[\s"',+>#*]|\\+[nrt]|-(?!-)|{_NUMBERING})"""
_PREFIX = rf" *(?:{_NUMBERING}|[+>#*-] ?)"
_PREFIX_BEFORE = re.compile(rf'(?:^|\n|\\n|"){_PREFIX}[ \t]*$')
_LINE = re.compile(rf"(?:\n|\\n)(?:{_PREFIX})?[ \t]*((?:[^\r\n\\]|\\/)*)")
# Up to its last line, through any quoting; or, if that was cut off, as far as it is base 64.
KEY_BLOCK = re.compile(
    rf"-----BEGIN {_KIND}(?:"
    rf"(?={_BREAK}*+(?:[\w+/=]{{8}}|[\w-]+: ))"
    rf"(?:[^-]{{1,2000}}+|-(?!----)){{1,200}}+-?-----END {_KIND}"
    rf"|(?:{_BREAK}*+(?:[\w-]+: [^\n\\]*|[A-Za-z0-9+/=]{{16,}}+))++)"
)


def find(text: str) -> Iterator[tuple[int, int]]:
    if len(text) < _SHORTEST:
        return
    if _HOLDS_KEY.search(text.encode(errors="replace")):
        for match in _KEY.finditer(text):
            if not is_placeholder(match[0]) and not _SLUG.fullmatch(match[0]):
                yield match.span()
    for match in KEY_BLOCK.finditer(text):
        yield from _block_spans(text, *match.span())


def _block_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Line by line where lines have a prefix, which a model must see in order to leave it out."""
    lines = list(_LINE.finditer(text, start, end))
    if not lines or not _PREFIX_BEFORE.search(text[max(0, start - 100) : start]):
        return [(start, end)]
    first_line_end = start + len(text[start : lines[0].start()].removesuffix("\\r").rstrip())
    return [(start, first_line_end), *(line.span(1) for line in lines if line[1])]
