"""Addresses in the configuration."""

import ipaddress

from yarl import URL

from nymgate.config.errors import ConfigError

_INTERNAL_DOMAINS = (".localhost", ".local", ".internal", ".svc", ".lan", ".home.arpa")


def http_url(text: str, setting: str) -> URL:
    try:
        url = URL(text.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise ConfigError(setting, "must be a URL that starts with http:// or https://.")
    if url.user is not None or url.password is not None:
        raise ConfigError(setting, "must not hold a user name or password.")
    return url


def is_internal(url: URL) -> bool:
    host = url.raw_host or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_INTERNAL_DOMAINS)
