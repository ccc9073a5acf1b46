"""Talking to a gateway whose memory is on."""

from dataclasses import dataclass, replace

from tests.support.gateway import Caller
from tests.support.provider import Provider, Reply

ON = {"memory": {"enabled": True, "timeout": 60}, "tiers": {"embeddings": ["openai/test-model"]}}
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


def embedding_calls(provider):
    return [request for request in provider.requests if request.path.endswith("/embeddings")]


@dataclass
class Person:
    """An end user. Each call sends only its new message, unless it is given `history`."""

    caller: Caller
    provider: Provider
    user: str = "ana@example.com"

    def but(self, **changes):
        return replace(self, **changes)

    def post(self, text, session, reply="Noted.", api="chat", history=(), headers=None, **fields):
        """The answer, once what the call writes has been written."""
        reply = Reply(reply) if isinstance(reply, str) else reply
        self.provider.default = lambda r: Reply() if r.path.endswith("/embeddings") else reply
        messages = [*history, {"role": "user", "content": text}]
        body = {
            "model": "openai/test-model",
            "input" if api == "responses" else "messages": messages,
        }
        if api == "messages":
            body |= {"model": "anthropic/test-model", "max_tokens": 100}
        named = {"x-nymgate-session": session, "x-nymgate-user": self.user, **(headers or {})}
        response = self.caller.post(PATHS[api], body | fields, headers=named)
        self.admin("GET", "/sessions")
        return response

    def say(self, *arguments, **options):
        """The request that the model then got."""
        self.post(*arguments, **options).raise_for_status()
        return [r for r in self.provider.requests if not r.path.endswith("/embeddings")][-1]

    def admin(self, method, path, body=None, **params):
        path = f"/tenants/{self.caller.tenant_id}{path}"
        return self.caller.gateway.admin(method, path, body, params=params)

    def listed(self, path="/memory", **params):
        return self.admin("GET", path, **params).raise_for_status().json()["data"]

    def note(self, text, **fields):
        body = {"key_name": "test", "user": self.user, "text": text, **fields}
        return self.admin("POST", "/memory", body).raise_for_status().json()

    def search(self, query):
        found = self.admin("POST", "/memory/search", {"user": self.user, "query": query})
        return [hit["text"] for hit in found.raise_for_status().json()["data"]]
