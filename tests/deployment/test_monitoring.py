"""The dashboard and the alerts, against a real gateway and a real Prometheus."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.backends import program
from tests.support.gateway import provider_config
from tests.support.process import Process, eventually
from tests.support.provider import Provider, Reply
from tests.support.samples import LETTER

ROOT = Path(__file__).parents[2]
CONFIGS = ROOT / "configs"
TOKEN = "metrics-token-0123456789"
GROUPS = yaml.safe_load((CONFIGS / "alerts.yml").read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]
PANELS = json.loads((CONFIGS / "grafana-dashboard.json").read_text())["panels"]
QUERIES = [
    target["expr"].replace("$__rate_interval", "1m").replace("$instance", ".+")
    for panel in PANELS
    for target in panel.get("targets", [])
]


class Prometheus(Process):
    ready_path = "/-/ready"

    def command(self):
        return [program("prometheus"), f"--web.listen-address=127.0.0.1:{self.port}"]

    def query(self, expression):
        answer = self.http.get("/api/v1/query", params={"query": expression}).json()
        assert answer["status"] == "success", (expression, answer)
        return answer["data"]["result"]


@pytest.fixture
def busy_gateway(start_gateway, redis_server):
    """Has masked, streamed, fallen back, opened a breaker and run into a cap, with two workers."""
    with Provider() as failing:
        failing.default = Reply(status=500)
        changes = {
            "server": {"workers": 2, "metrics_token": "env:METRICS_TOKEN"},
            "storage": {"redis_url": redis_server.url},
            "providers": {"failing": provider_config(failing)},
            "tiers": {"answer": ["failing/test-model", "openai/test-model"]},
            "prices": {"openai/test-model": {"input": 1, "output": 2}},
        }
        gateway = start_gateway(changes, {"METRICS_TOKEN": TOKEN})
        caller = gateway.caller()
        quota = {"day": {"requests": {"cap": 20}}}
        gateway.admin("PUT", f"/tenants/{caller.tenant_id}/quota", quota).raise_for_status()
        eventually(lambda: caller.chat(LETTER, "answer", stream=True).status_code == 429, 60)
    return gateway


@pytest.fixture
def prometheus(busy_gateway, tmp_path):
    config = (CONFIGS / "prometheus.yml").read_text().replace("15s", "1s")
    (tmp_path / "prometheus.yml").write_text(config.replace(":8080", f":{busy_gateway.port}"))
    (tmp_path / "metrics-token").write_text(TOKEN)
    shutil.copy(CONFIGS / "alerts.yml", tmp_path)
    with Prometheus(tmp_path) as server:
        eventually(lambda: server.query("rate(nymgate_dependency_up[1m])"), timeout=60)
        yield server


def test_the_dashboard_and_alerts_use_metrics_and_labels_that_exist(prometheus):
    for expression in [*QUERIES, *(rule["expr"] for rule in RULES)]:
        prometheus.query(expression)
        grouped_by = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", expression)))
        for name, matchers in re.findall(r"(nymgate_\w+)({.*?})?", expression):
            # No call here has failed for good.
            series = prometheus.query(name + matchers.replace("5..", "2.."))
            assert series, name + matchers
            assert set(grouped_by) <= series[0]["metric"].keys(), expression

    def firing():
        return {each["metric"]["alertname"] for each in prometheus.query("ALERTS")}

    eventually(lambda: firing() >= {"NymgateBreakerOpened", "NymgateQuotaReached"})
    assert not firing() & {"NymgateDown", "NymgateDependencyDown", "NymgateProcessesDying"}


def test_the_manual_lists_every_metric(gateway):
    exported = set(re.findall(r"^# TYPE (nymgate_\w+) ", gateway.metrics(), re.MULTILINE))
    listed = set(re.findall(r"`(nymgate_\w+)`", (ROOT / "docs/deployment.md").read_text()))

    assert {name for name in exported if not name.endswith("_created")} <= listed
