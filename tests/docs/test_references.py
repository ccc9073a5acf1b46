"""The reference pages are complete, and every link leads somewhere."""

import re

import pytest
from msgspec import inspect

from nymgate.config.settings import Settings
from nymgate.own_routes import ROUTES as OWN_ROUTES
from nymgate_middleware.errors import STATUS
from nymgate_middleware.wire.routes import ROUTES
from tests.support.pages import DOCS, PAGES, ROOT, blocks, prose

CONFIGURATION = (DOCS / "configuration.md").read_text()
ERRORS = (DOCS / "errors.md").read_text()


def links(text):
    """The path and the anchor of each relative link."""
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(text))
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def settings_in(schema):
    match schema:
        case inspect.StructType(fields=fields):
            return {name for field in fields for name in (field.name, *settings_in(field.type))}
        case inspect.UnionType(types=types):
            return {name for each in types for name in settings_in(each)}
        case inspect.DictType(value_type=inner) | inspect.CollectionType(item_type=inner):
            return settings_in(inner)
    return set()


def words_in_code(text):
    code = [*re.findall(r"`([^`\n]+)`", prose(text)), *blocks(text, "toml")]
    return set(re.findall(r"\w+", " ".join(code)))


@pytest.mark.parametrize("field", inspect.type_info(Settings).fields, ids=lambda field: field.name)
def test_every_setting_is_on_a_page_that_its_row_links_to(field):
    row = re.search(rf"^\| `\[?{field.name}\b.*", CONFIGURATION, re.MULTILINE)
    assert row, f"configuration.md has no row for {field.name}"

    text = "\n".join((DOCS / path).read_text() for path, _ in links(row[0]))

    assert settings_in(field.type) - words_in_code(text) == set()


def test_the_error_codes_are_listed_with_their_statuses():
    rows = re.findall(r"^\| (\d{3}) \| `(\w+)` \| .+ \| .+ \|$", ERRORS, re.MULTILINE)

    assert {code: int(status) for status, code in rows} == STATUS


def test_the_listed_headers_are_those_of_the_source():
    def headers(text):
        return set(re.findall(r"x-nymgate(?:-[a-z]+)+", text.lower()))

    sources = [path for name in ("src", "middleware") for path in (ROOT / name).rglob("*.py")]

    assert headers(ERRORS) == headers("\n".join(path.read_text() for path in sources))


def test_every_route_of_the_data_plane_is_listed():
    paths = {re.sub(r"\{.*\}", "{id}", route.path) for route in (*ROUTES, *OWN_ROUTES)}

    assert {path for path in paths if path.startswith("/v1/") and f"{path}`" not in ERRORS} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_relative_link_resolves(page):
    def resolves(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page.read_text()) if not resolves(*link)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES

    assert set(others) - {ROOT / path for path, _ in links(readme.read_text())} == set()
