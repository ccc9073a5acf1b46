"""Several gateways on one PostgreSQL and one Redis."""

from tests.support.backends import at
from tests.support.process import eventually


def test_a_revoked_key_is_refused_everywhere_within_two_seconds(backend):
    gateways = backend.start()
    caller = gateways[0].caller()
    callers = [at(gateway, caller) for gateway in gateways]
    assert all(each.chat("Hi").is_success for each in callers)

    gateways[0].admin("DELETE", f"/tenants/{caller.tenant_id}/keys/{caller.key_id}")

    assert caller.chat("Hi").status_code == 401
    eventually(lambda: all(each.chat("Hi").status_code == 401 for each in callers), timeout=2)
