"""The first example on each SDK's page runs as written, with the settings that the page gives."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.exchange import pseudonyms
from tests.support.process import clean_environment, dead_end

PAGES = Path(__file__).parents[2] / "docs" / "clients"


@pytest.mark.parametrize("name", ["openai-sdk", "anthropic-sdk", "openai-agents", "langchain"])
def test_the_example_prints_a_pseudonym(gateway, caller, name):
    page = (PAGES / f"{name}.md").read_text()
    page = page.replace("http://127.0.0.1:8080", gateway.url).replace("ng-...", caller.key)
    settings = dict(re.findall(r"^export (\w+)=(\S+)", page, re.MULTILINE))
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    dead_end().requests.clear()

    result = subprocess.run(
        [sys.executable, "-c", example],
        env=clean_environment(**settings),
        capture_output=True,
        text=True,
    )

    assert pseudonyms(result.stdout, "EMAIL"), result.stderr
    assert not dead_end().requests
