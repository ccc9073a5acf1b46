import asyncio
import sys

import pytest

from nymgate.schemas.pool import SchemaPool
from nymgate_middleware.errors import GatewayError


def test_a_worker_that_cannot_be_started_is_an_outage(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))

    with pytest.raises(GatewayError) as refusal:
        asyncio.run(SchemaPool().check("tenant", b"{}"))

    assert refusal.value.code == "service_unavailable"
