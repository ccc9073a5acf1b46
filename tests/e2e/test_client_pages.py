"""The first example on each SDK's page runs as written, with the settings that the page gives."""

import re

import pytest

from tests.support.exchange import pseudonyms
from tests.support.pages import DOCS, addressed_to, blocks, run_python
from tests.support.process import dead_end


@pytest.mark.parametrize("name", ["openai-sdk", "anthropic-sdk", "openai-agents", "langchain"])
def test_the_example_prints_a_pseudonym(caller, name):
    page = addressed_to(caller, DOCS / "clients" / f"{name}.md")
    settings = dict(re.findall(r"^export (\w+)=(\S+)", page, re.MULTILINE))
    dead_end().requests.clear()

    result = run_python(blocks(page, "python")[0], **settings)

    assert pseudonyms(result.stdout, "EMAIL"), result.stderr
    assert not dead_end().requests
