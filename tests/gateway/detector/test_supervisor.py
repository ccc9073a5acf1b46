import sys

from nymgate.config.settings import RedactionSettings
from nymgate.detector.supervisor import Supervisor
from tests.support.process import eventually


def test_a_sidecar_that_cannot_be_started_is_tried_again(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))

    with Supervisor(RedactionSettings(), eager=True) as supervisor:
        assert eventually(lambda: supervisor.deaths >= 2, timeout=5)
