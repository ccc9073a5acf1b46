"""Small helpers for tests of routing."""

import uuid

from tests.support.process import eventually


def new_model():
    """A name that no breaker or resting key has met yet."""
    return f"m-{uuid.uuid4().hex[:8]}"


def manage(caller, method, path, body=None):
    """An admin call, by root, under the caller's tenant."""
    return caller.gateway.admin(method, f"/tenants/{caller.tenant_id}{path}", body)


def route(caller, *chain, match="routed"):
    response = manage(caller, "PUT", "/routing-rules", {"match": match, "chain": chain})
    assert response.status_code == 200, response.text
    return response.json()


def served_by(response):
    assert response.status_code == 200, response.text
    return response.headers["x-nymgate-served-by"]


def resolves_to(caller, name):
    return caller.get(f"/v1/models/{name}").json().get("resolves_to")


def failures(response):
    attempts = response.json()["error"]["attempts"]
    return [(each["provider"], each["failure"], each["status"]) for each in attempts]


def events(caller, kind, at_least=1):
    def written():
        found = manage(caller, "GET", "/events?limit=1000").json()["data"]
        found = [event["data"] for event in found if event["type"] == kind]
        return found if len(found) >= at_least else None

    return eventually(written, timeout=10)
