"""Addresses in the configuration."""

import httpx

from nymgate.config.errors import ConfigError


def http_url(text: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ConfigError(setting, "must be a URL that starts with http:// or https://.")
    if url.userinfo:
        raise ConfigError(setting, "must not hold a user name or password.")
    return url
