"""The `[storage]` table."""

from urllib.parse import urlsplit

from nymgate.config.errors import ConfigError
from nymgate.config.secrets import dereference
from nymgate.config.section import Count, Section


class StorageSettings(Section):
    # Each is a URL or a reference to one. Either may hold a password.
    database_url: str | None = None
    redis_url: str | None = None
    # OpenAI keeps a stored response for 30 days.
    record_days: Count = 30


def server_url(given: str, setting: str, schemes: tuple[str, ...]) -> str:
    """Refuses a URL that a driver would misread, and so quote a piece of its password."""
    url = given.strip()
    if url.startswith(("env:", "file:")):
        url = dereference(url, setting)
    scheme, _, rest = url.partition("://")
    if scheme not in schemes:
        raise ConfigError(
            setting, f"must be a URL that starts with {schemes[0]}://, `env:NAME` or `file:PATH`."
        )
    try:
        parts = urlsplit(url)
        well_formed = parts.port != 0 and rest.count("@") == parts.netloc.count("@") <= 1
    except ValueError:
        well_formed = False
    if not well_formed:
        raise ConfigError(
            setting,
            "is not a valid URL. Check the port, and percent-encode any of @ / ? # [ ] in the "
            "user name and password.",
        )
    return url
