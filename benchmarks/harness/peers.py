"""The other gateways, each on loopback with one worker, one key and no database."""

import json
import sys
from pathlib import Path

from benchmarks.harness.installs import environment, pinned_version, pipeline_site
from tests.support.gateway import PROVIDER_KEY, Caller
from tests.support.process import Process, dead_end

LITELLM = f"LiteLLM {pinned_version('litellm')}"
PRIVAITE = f"PrivAiTe {pinned_version('privaite')}"
KEY = "sk-key-for-the-peers-0123456789"
# PrivAiTe calls providers through LiteLLM's library, so both read all of these.
ENVIRONMENT = {
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "HF_HUB_OFFLINE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "",
    # Idle threads of a BLAS pool spin, which would count against the peer.
    "OPENBLAS_NUM_THREADS": "1",
}


class Presidio(Process):
    ready_path = "/health"

    def __init__(self, directory):
        super().__init__(directory, ENVIRONMENT | {"PYTHONPATH": pipeline_site()})

    def command(self):
        return [sys.executable, Path(__file__).with_name("presidio_service.py"), self.port]


class Peer(Process):
    """A subclass names its `package`, whose command takes a YAML file, a host and a port."""

    def __init__(self, directory, config, env):
        super().__init__(directory, ENVIRONMENT | env)
        self.program = environment(self.package) / "bin" / self.package
        self.config_file = self.directory / "config.yaml"
        self.config_file.write_text(json.dumps(config))

    def command(self):
        address = ["--host", "127.0.0.1", "--port", self.port]
        return [self.program, "--config", self.config_file, *address]

    def __exit__(self, *exception):
        super().__exit__(*exception)
        if hosts := {request.path for request in dead_end().requests}:
            raise RuntimeError(f"A server tried to reach {hosts}: turn that off in ENVIRONMENT.")


def models(upstream):
    model = "openai/test-model"
    provider = {"model": model, "api_base": f"{upstream.url}/v1", "api_key": PROVIDER_KEY}
    return [{"model_name": model, "litellm_params": provider}]


class LiteLLM(Peer):
    package = "litellm"
    ready_path = "/health/readiness"

    def __init__(self, directory, upstream, presidio=None, entities=()):
        self.presidio = presidio
        config = {"model_list": models(upstream), "general_settings": {"master_key": KEY}}
        if presidio:
            guardrail = {
                "guardrail": "presidio",
                "mode": "pre_call",
                "default_on": True,
                "output_parse_pii": True,
                "presidio_filter_scope": "input",  # by default it scans the answer too
                "pii_entities_config": dict.fromkeys(entities, "MASK"),
                "presidio_analyzer_api_base": presidio.url,
                "presidio_anonymizer_api_base": presidio.url,
            }
            config["guardrails"] = [{"guardrail_name": "presidio", "litellm_params": guardrail}]
        super().__init__(directory, config, {})

    @property
    def tree(self):
        return super().tree + (self.presidio.tree if self.presidio else [])


class PrivAiTe(Peer):
    package = "privaite"
    ready_path = "/ready"

    def __init__(self, directory, upstream):
        pii = {
            "preset": "light",
            "detection_cache": {"enabled": True},
            # By default it reads each text twice, as French and as English.
            "detectors": {"presidio": {"languages": ["en"]}},
        }
        env = {"PRIVAITE_API_KEYS": KEY, "PYTHONPATH": pipeline_site()}
        super().__init__(directory, {"providers": models(upstream), "pii": pii}, env)


def _started(rig, server):
    return Caller(rig.enter_context(server), "", "", KEY)


def litellm(rig, upstream):
    return _started(rig, LiteLLM(rig.folder(), upstream))


def litellm_with_presidio(rig, upstream, entities):
    presidio = rig.enter_context(Presidio(rig.folder()))
    return _started(rig, LiteLLM(rig.folder(), upstream, presidio, entities))


def privaite(rig, upstream):
    return _started(rig, PrivAiTe(rig.folder(), upstream))
