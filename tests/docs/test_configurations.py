"""The configurations in the manual and in configs/ load."""

import os
import tomllib

import pytest

from nymgate.config.load import load_settings
from nymgate.config.policy import load_policy
from tests.support.gateway import Gateway, merged, provider_config
from tests.support.pages import PAGES, ROOT, blocks
from tests.support.provider import Provider

BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(blocks(page.read_text(), "toml"), 1)
}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_a_block_of_the_manual_loads(block, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("NYMGATE_")]:
        monkeypatch.delenv(name)
    path = tmp_path / "nymgate.toml"
    path.write_text(block)

    assert tomllib.loads(block)
    if not block.startswith("# ~/"):  # which names the file of another program
        load_policy(load_settings(path).redaction)


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.toml")), ids=lambda path: path.stem)
def test_an_example_passes_the_checks_of_a_start(path, tmp_path):
    config = tomllib.loads(path.read_text())
    models = [name.partition("/")[2] for tier in config.get("tiers", {}).values() for name in tier]

    with Provider(["test-model", *models]) as provider:
        on_loopback = {
            name: provider_config(provider, table["kind"])
            for name, table in config["providers"].items()
        }
        done = Gateway(tmp_path, merged(config, {"providers": on_loopback})).cli("check")

    assert done.returncode == 0, done.stderr
    assert "The configuration is valid" in done.stdout and "degraded" not in done.stdout
