"""The real `nymgate serve` and `nymgate sidecar` processes, and clients for them."""

import subprocess
import uuid
from dataclasses import dataclass
from functools import cached_property

import httpx
import tomlkit

from tests.support.process import NYMGATE, Process

ADMIN_KEY = "root-key-for-tests-0123456789"
PROVIDER_KEY = "provider-key-for-tests-0123456789"


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def provider_config(provider, kind="openai", **settings):
    """The `[providers.X]` table for a Provider on loopback."""
    base_url = provider.url if kind == "ollama" else provider.base_url
    return {"kind": kind, "base_url": base_url, "keys": ["env:PROVIDER_KEY_TEST"], **settings}


def merged(base, changes):
    """Nested tables merge, and None removes a setting."""
    result = dict(base)
    for name, value in changes.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merged(base.get(name, {}), value) if isinstance(value, dict) else value
    return result


class Sidecar(Process):
    def command(self):
        return [NYMGATE, "sidecar", "--port", self.port]


class Gateway(Process):
    """`config` is the TOML file as a dict, written anew at each start. None in `env` unsets."""

    ready_path = "/readyz"

    def __init__(self, directory, config=None, env=None, port=None):
        keys = {"NYMGATE_ADMIN_KEY": ADMIN_KEY, "PROVIDER_KEY_TEST": PROVIDER_KEY}
        super().__init__(directory, keys | (env or {}), port)
        self.data_dir = self.directory / "data"
        self.config = {"data_dir": str(self.data_dir), **(config or {})}

    def config_file(self):
        path = self.directory / f"nymgate-{self.port}.toml"
        path.write_text(tomlkit.dumps(self.config))
        return path

    def command(self):
        return [NYMGATE, "serve", "--config", self.config_file(), "--port", self.port]

    def cli(self, *arguments, stdin=""):
        """Runs another `nymgate` command with this gateway's environment and configuration."""
        return subprocess.run(
            [NYMGATE, *arguments, "--config", self.config_file()],
            cwd=self.directory,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def admin(self, method, path, body=None, key=ADMIN_KEY, **options):
        url = f"/admin/v1{path}"
        return self.http.request(method, url, json=body, headers=bearer(key), **options)

    def create(self, path, body):
        response = self.admin("POST", path, body)
        assert response.status_code == 201, response.text
        return response.json()

    def caller(self, tenant_id=None, **key_fields):
        """A new key, in a new tenant unless one is given."""
        if tenant_id is None:
            tenant_id = self.create("/tenants", {"name": f"t-{uuid.uuid4().hex[:12]}"})["id"]
        made = self.create(f"/tenants/{tenant_id}/keys", {"name": "test", **key_fields})
        return Caller(self, tenant_id, made["key"]["id"], made["secret"])

    def metrics(self):
        return self.http.get("/metrics", headers=bearer(ADMIN_KEY)).raise_for_status().text


@dataclass
class Caller:
    """The holder of one key. Its clients never retry, so that each call is seen once."""

    gateway: Gateway
    tenant_id: str
    key_id: str
    key: str

    @property
    def base_url(self):
        return f"{self.gateway.url}/v1"

    @cached_property
    def openai(self):
        import openai  # slow to import, and most callers need one SDK or none

        return openai.OpenAI(base_url=self.base_url, api_key=self.key, max_retries=0)

    @cached_property
    def anthropic(self):
        import anthropic

        return anthropic.Anthropic(base_url=self.gateway.url, api_key=self.key, max_retries=0)

    def request(self, method, path, headers=None, **options) -> httpx.Response:
        headers = bearer(self.key) | (headers or {})
        return self.gateway.http.request(method, path, headers=headers, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, json=body, **options)

    def stream(self, path, body):
        return self.gateway.http.stream("POST", path, json=body, headers=bearer(self.key))

    def chat(self, text, model="openai/test-model", headers=None, **fields):
        body = {"model": model, "messages": [{"role": "user", "content": text}], **fields}
        return self.post("/v1/chat/completions", body, headers=headers)
