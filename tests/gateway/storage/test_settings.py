import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate.config.errors import ConfigError
from nymgate.storage.settings import server_url

SCHEMES = ("postgresql",)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://localhost/nymgate",
        "postgresql://app:p%40ss@[::1]:5433/nymgate?sslmode=require",
        "postgresql:///nymgate?host=/run/postgresql",
    ],
)
def test_usual_urls_pass(url):
    assert server_url(f" {url}\n", "setting", SCHEMES) == url


@pytest.mark.parametrize(
    "url", ["mysql://app:hunter2@db/x", "password=hunter2", "postgresql://app:hunter2/x"]
)
def test_others_are_refused_without_being_quoted(url):
    with pytest.raises(ConfigError) as refused:
        server_url(url, "setting", SCHEMES)
    assert "hunter2" not in str(refused.value)


@settings(derandomize=True, max_examples=300)
@given(st.text("ab1@/:?#[]", min_size=1, max_size=6))
def test_a_password_is_never_taken_for_part_of_the_address(password):
    try:
        url = server_url(f"postgresql://app:{password}@db:5432/nymgate", "setting", SCHEMES)
    except ConfigError as error:
        assert "percent-encode" in str(error)
    else:
        parsed = sa.make_url(url)
        assert (parsed.password, parsed.host, parsed.database) == (password, "db", "nymgate")
