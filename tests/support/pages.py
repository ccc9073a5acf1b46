"""The manual's pages, and the examples in them."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.process import clean_environment

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(text, language):
    return [code for tag, code in _BLOCK.findall(text) if tag == language]


def prose(text):
    return _BLOCK.sub("", text)


def addressed_to(caller, page):
    """The page's text, with this caller's gateway, key and tenant in place of the examples'."""
    text = re.sub(
        r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{caller.gateway.port}", page.read_text()
    )
    return text.replace("ng-...", caller.key).replace(
        "tenants/default", f"tenants/{caller.tenant_id}"
    )


def run_python(example, **variables):
    command = [sys.executable, "-c", example]
    return subprocess.run(
        command, env=clean_environment(**variables), capture_output=True, text=True
    )
