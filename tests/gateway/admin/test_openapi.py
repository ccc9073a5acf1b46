"""The OpenAPI document names every admin route, and the gateway keeps to it."""

import hypothesis
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    negative_data_rejection,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.admin_routes import OPERATIONS, label
from tests.support.backends import each_database
from tests.support.gateway import ADMIN_KEY, bearer
from tests.support.process import dead_end
from tests.support.provider import Provider

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
QUICK = hypothesis.settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)


def document_of(gateway):
    return gateway.admin("GET", "/openapi.json").raise_for_status().json()


def test_it_is_valid_and_names_every_route(gateway):
    document = document_of(gateway)
    described = {
        f"{method.upper()} {path}": operation["operationId"]
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }

    schemathesis.openapi.from_dict(document).validate()
    assert described.keys() == set(map(label, OPERATIONS))
    assert len(set(described.values())) == len(described)


def keep_at_home(case, home):
    """No generated address is ever sent, and no provider is left to its kind's default one."""
    if isinstance(case.body, dict):
        wanted = {"base_url"} if "/providers" in case.path else set()
        wanted |= {name for name in case.body if name.endswith("url")}
        case.body = case.body | dict.fromkeys(wanted, home)
        return bool(wanted)
    return False


def exercise(gateway, operation, mode, home):
    caller = gateway.caller()

    @QUICK
    @hypothesis.given(operation.as_strategy(generation_mode=mode), hypothesis.strategies.data())
    def check(case, data):
        changed = keep_at_home(case, home)
        # An empty list or object is no part of the query that is sent.
        changed = changed or any(value in ([], {}) for value in (case.query or {}).values())
        # Made-up ids only ever reach the 404.
        for name, real in (("tenant", caller.tenant_id), ("id", caller.key_id)):
            if name in case.path_parameters and data.draw(hypothesis.strategies.integers(0, 4)) < 4:
                case.path_parameters[name] = real
                changed = changed or name == "id"
        response = case.call(base_url=gateway.url, headers=bearer(ADMIN_KEY), allow_redirects=False)
        case.validate_response(
            response, checks=CHECKS if changed else [*CHECKS, negative_data_rejection]
        )

    check()


@each_database
def test_generated_calls_get_the_answers_that_it_describes(backend):
    # The gateway's only way out, should an address slip through, is a proxy that refuses.
    changes = {"webhooks": {"allow": ["127.0.0.1"]}}
    [gateway] = backend.start(changes, {"HTTP_PROXY": dead_end().url})
    schema = schemathesis.openapi.from_dict(document_of(gateway))

    with Provider() as home:
        for result in schema.get_all_operations():
            operation = result.ok()
            exercise(gateway, operation, schemathesis.GenerationMode.POSITIVE, home.base_url)
            if operation.body or operation.query:
                exercise(gateway, operation, schemathesis.GenerationMode.NEGATIVE, home.base_url)

    assert "unexpected error" not in gateway.logs
