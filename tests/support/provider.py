"""A model provider on loopback that records what it receives and answers as scripted.

    with Provider() as provider:               # base URL: provider.base_url
        provider.script(Reply("Hello"), lambda request: Reply(request.prompt.upper()))
        ...
        assert "Ilse" not in provider.wire

Unscripted calls echo the last user text. `Reply` lists what an answer can hold and how it can fail.
"""

import re
from dataclasses import replace

from tests.support.dialects import chat, messages, vectors
from tests.support.dialects.responses import Responses
from tests.support.exchange import Refusal, Reply, Request, ToolCall
from tests.support.loopback import LoopbackServer

__all__ = ["Provider", "Reply", "Request", "ToolCall"]


class Provider(LoopbackServer):
    def __init__(self, models=("test-model",), port=0):
        self.models = list(models)
        self.responses = Responses()
        self.routes = {
            "POST /chat/completions": chat.chat,
            "POST /completions": chat.completion,
            "POST /embeddings": vectors.embeddings,
            "POST /moderations": vectors.moderations,
            "POST /messages": messages.message,
            "POST /messages/count_tokens": messages.count_tokens,
            "POST /responses": self.responses.create,
            "POST /responses/compact": self.responses.compact,
            "POST /responses/input_tokens": self.responses.count_tokens,
            "POST /responses/([^/]+)/cancel": self.responses.cancel,
            "GET /responses/([^/]+)": self.responses.retrieve,
            "GET /responses/([^/]+)/input_items": self.responses.input_items,
            "DELETE /responses/([^/]+)": self.responses.delete,
        }
        super().__init__(port)
        self.base_url = f"{self.url}/v1"

    def reset(self):
        super().reset()
        self.listings = []  # discovery and probes: neither scripted nor among `requests`
        self.refusals = []  # the messages of errors that the API's own rules caused

    def answer(self, request):
        if request.method != "POST" and request.path.endswith(("/models", "/api/tags")):
            self.listings.append(request)
            return Reply(body=self.listing())
        reply = super().answer(request)
        if reply.body is not None or reply.events is not None:
            return reply
        if reply.status != 200:
            return replace(reply, body=error(request, reply.status, "Scripted failure."))
        if reply.text is None:
            reply = replace(reply, text="" if reply.tool_calls else request.prompt)
        try:
            answer = self.route(request, reply)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return Reply(status=refusal.status, body=error(request, refusal.status, str(refusal)))
        if isinstance(answer, dict):
            return replace(reply, body=answer)
        first, *rest = answer
        ping = messages.PING if request.path.endswith("/messages") else ": keep-alive\n\n"
        return replace(reply, events=[first, *[ping] * reply.pings, *rest])

    def route(self, request, reply):
        """Gives a body or the frames of a stream. Any base path will do, as vendors' differ."""
        for route, dialect in self.routes.items():
            method, pattern = route.split()
            if method == request.method and (match := re.search(f"{pattern}$", request.path)):
                return dialect(request, reply, *match.groups())
        raise Refusal(404, f"Unknown route {request.method} {request.path}.")

    def listing(self):
        """One body that reads as OpenAI's, Anthropic's and Ollama's list of models."""
        entry = {"object": "model", "type": "model", "created": 0, "owned_by": "test"}
        return {
            "object": "list",
            "data": [{"id": model, **entry} for model in self.models],
            "has_more": False,
            "models": [{"name": model, "model": model} for model in self.models],
        }


def error(request, status, message):
    kind = "api_error" if status >= 500 else "invalid_request_error"
    if "/messages" in request.path:
        return {"type": "error", "error": {"type": kind, "message": message}}
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
