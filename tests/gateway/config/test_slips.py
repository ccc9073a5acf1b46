"""A setting in nearly the right place is refused, with the right place."""

import pytest

from nymgate.config.errors import ConfigError
from nymgate.config.load import load_settings


@pytest.fixture
def load(tmp_path):
    def load(text=""):
        (path := tmp_path / "nymgate.toml").write_text(text)
        return load_settings(path)

    return load


def test_a_variable_with_one_underscore_is_not_ignored(load, monkeypatch):
    monkeypatch.setenv("NYMGATE_REDACTION_PROFILE", "strict")

    with pytest.raises(ConfigError, match="NYMGATE_REDACTION__PROFILE"):
        load()


def test_the_variables_of_a_kubernetes_service_are_ignored(load, monkeypatch):
    monkeypatch.setenv("NYMGATE_SERVER_PORT", "tcp://10.0.0.1:80")

    assert load().server.port == 8080


def test_a_setting_outside_its_section_names_the_section(load):
    with pytest.raises(ConfigError, match=r"under \[redaction\]"):
        load('profile = "strict"')


def test_a_category_in_small_letters_is_named(load):
    with pytest.raises(ConfigError, match=r"redaction\.actions\.card: a category is in capitals"):
        load('[redaction.actions]\ncard = "block"')
