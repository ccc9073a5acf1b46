"""A real Ollama on loopback, with small models imported from their downloaded folders."""

import hashlib

from tests.support.process import Process, free_port


class Ollama(Process):
    ready_path = "/api/tags"

    def __init__(self, directory):
        port = free_port()
        env = {"HOME": directory, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": 1}
        super().__init__(directory, env, port)

    def command(self):
        return ["ollama", "serve"]

    def import_model(self, name, folder):
        """Through the API, as `ollama create` fails on a model with a 1_Pooling folder."""
        files = {}
        for path in [
            *folder.glob("*.safetensors"),
            *folder.glob("*.json"),
            *folder.glob("*/*.json"),
        ]:
            content = path.read_bytes()
            digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
            self.http.post(f"/api/blobs/{digest}", content=content).raise_for_status()
            files[path.relative_to(folder).as_posix()] = digest
        created = self.http.post(
            "/api/create", json={"model": name, "files": files, "stream": False}
        )
        assert created.is_success, created.text
