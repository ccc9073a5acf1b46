"""The console's files, as any client gets them."""

import pytest


def test_the_page_needs_no_key_and_allows_only_its_own_files(gateway):
    response = gateway.http.get("/console")
    assert response.status_code == 200
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.headers["x-content-type-options"] == "nosniff"
    policy = dict(p.split(" ", 1) for p in response.headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}


def test_an_unchanged_file_is_not_sent_again(gateway):
    first = gateway.http.get("/console/app.js")
    again = gateway.http.get("/console/app.js", headers={"if-none-match": first.headers["etag"]})
    assert (first.status_code, again.status_code, again.content) == (200, 304, b"")


@pytest.mark.parametrize("path", ["/console/", "/console/index.html"])
def test_other_spellings_lead_to_the_page(gateway, path):
    response = gateway.http.get(path, follow_redirects=True)
    assert (response.status_code, response.url.path) == (200, "/console")


@pytest.mark.parametrize("name", ["missing.js", "pages", "%2e%2e/routes.py", "..%2froutes.py"])
def test_nothing_else_is_served(gateway, name):
    response = gateway.http.get(f"/console/{name}")
    assert (response.status_code, response.json()["error"]["code"]) == (404, "resource_not_found")
