"""Addresses in the configuration."""

from yarl import URL

from nymgate.config.errors import ConfigError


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
