import os

import pytest

from nymgate.config.errors import ConfigError
from nymgate.config.load import load_settings
from nymgate.config.policy import load_policy
from nymgate.providers.registry import Providers


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})

    def load(text=None, **environment):
        os.environ.update(environment)
        path = tmp_path / "etc" / "gateway.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((text or "").encode())
        return load_settings(None if text is None else path)

    return load


def test_the_environment_beats_the_file(load):
    settings = load(
        '\ufeff[server]\r\nport = 1\r\nhost = "::1"\r\n[providers.my-vllm]\r\nkind = "vllm"\r\n',
        NYMGATE_SERVER__PORT="2",
        NYMGATE_DATA_DIR="123",
        NYMGATE_PROVIDERS__MY_VLLM__TRUSTED="True",
        NYMGATE_PROVIDERS__MY_VLLM__MODELS="a, b",
        NYMGATE_REDACTION__ACTIONS__CARD="block",
        NYMGATE_KEY="not a setting",
    )

    assert (settings.server.port, settings.server.host, settings.data_dir) == (2, "::1", "123")
    assert settings.providers["my-vllm"].trusted is True
    assert settings.providers["my-vllm"].models == ["a", "b"]
    assert settings.redaction.actions == {"CARD": "block"}


def test_without_a_file_providers_come_from_their_keys_but_never_their_address(load):
    settings = load(OPENAI_API_KEY="sk-1", OPENAI_BASE_URL="http://x", ANTHROPIC_API_KEY="ng-ours")

    assert list(settings.providers) == ["openai"]
    assert settings.providers["openai"].base_url is None


@pytest.mark.parametrize("key", ["ng-ours", "nga-ours", " ng-ours\n"])
def test_a_key_of_ours_in_a_vendors_variable_never_goes_to_the_vendor(load, key):
    assert not load(OPENAI_API_KEY=key).providers
    with pytest.raises(ConfigError, match=r"providers\.a\.keys"):
        Providers(load("[providers.a]\nkind = 'openai'").providers)


@pytest.mark.parametrize(
    ("text", "environment", "said"),
    [
        ("[redaction]\nprofil = 'strict'", {}, r"redaction\.profil: .*`profile`"),
        ("[redaction]\nprofile = 'lax'", {}, r"redaction\.profile: .*strict"),
        ("[tiers]\nanswers = []", {}, r"tiers\.answers: .*`answer`"),
        ("[providers.a]\nkind = 'openai'\nkeys = 'env:A'", {}, r"providers\.a\.keys: .*array"),
        ("[providers.a]\ntrusted = true", {}, r"providers\.a: .*`kind`"),
        ("[prices.'a/b']\ninput = -1", {}, r"prices\.a/b\.input"),
        ("[server", {}, r"gateway\.toml: .*TOML"),
        ("", {"NYMGATE_SERVER__PORT": "high"}, "NYMGATE_SERVER__PORT"),
        ("", {"NYMGATE_SEVER__PORT": "1"}, "NYMGATE_SEVER__PORT: .*`server`"),
    ],
)
def test_a_refusal_names_what_to_fix(load, text, environment, said):
    with pytest.raises(ConfigError, match=said):
        load(text, **environment)


@pytest.mark.parametrize(
    "saved",
    [
        b"Blue Bird\nAcme, Inc\n",
        b"\xef\xbb\xbfBlue Bird\r\n\r\nAcme, Inc",
        b'  BLUE\xc2\xa0 BIRD \r"Acme, Inc"\r',
    ],
)
def test_a_term_file_is_read_as_people_save_it(load, tmp_path, saved):
    settings = load("[redaction.deny_files]\nCLIENT = ['terms.txt']")
    (tmp_path / "etc" / "terms.txt").write_bytes(saved)

    findings = load_policy(settings.redaction).refine("Blue Bird of Acme, Inc", [])

    assert [(found.start, found.end) for found in findings] == [(0, 9), (13, 22)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_term_file_in_another_encoding_is_refused(load, tmp_path, encoding):
    settings = load("[redaction.deny_files]\nCLIENT = ['terms.txt']")
    (tmp_path / "etc" / "terms.txt").write_text("Acme" if "le" in encoding else "Café", encoding)

    with pytest.raises(ConfigError, match=r"deny_files\.CLIENT: .*not UTF-8"):
        load_policy(settings.redaction)


def test_an_empty_term_file_is_refused(load, tmp_path):
    settings = load("[redaction.deny_files]\nCLIENT = ['terms.txt']")
    (tmp_path / "etc" / "terms.txt").write_text("\n")

    with pytest.raises(ConfigError, match=r"deny_files\.CLIENT: .*empty"):
        load_policy(settings.redaction)


def test_a_model_that_a_tier_names_joins_a_fixed_list(load):
    settings = load(
        "[providers.a]\nkind = 'vllm'\nmodels = ['x']\n[tiers]\nanswer = ['a/y', 'a/x']"
    )

    assert settings.providers["a"].models == ["x", "y"]
