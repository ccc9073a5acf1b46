"""The least that can stand between an SDK and a provider, so that translation is tested alone."""

import json

import anthropic
import httpx
import openai

from nymgate.providers.translation import Translation, Untranslatable
from tests.support.exchange import Reply, frame
from tests.support.loopback import LoopbackServer
from tests.support.samples import user

PATHS = {"chat": "/chat/completions", "messages": "/messages", "responses": "/responses"}
DIRECTIONS = [
    ("chat", "messages"),
    ("messages", "chat"),
    ("responses", "chat"),
    ("responses", "messages"),
]


def translation(client_api, provider_api, **fields):
    turns = {"input" if client_api == "responses" else "messages": [user("Hi")]}
    body = {"model": "m", **turns, **fields}
    return Translation(client_api, provider_api, body, default_max_tokens=1000)


def request(client_api, provider_api, **fields):
    return translation(client_api, provider_api, **fields).request


def payloads(stream):
    lines = (line[6:] for line in stream.split("\n") if line.startswith("data: "))
    return [None if line == "[DONE]" else json.loads(line) for line in lines]


class Bridge(LoopbackServer):
    """Its SDK clients check each answer and event against their own types."""

    def __init__(self, provider):
        super().__init__()
        self.provider_api = "chat"
        self.upstream = httpx.Client(base_url=provider.base_url, trust_env=False)
        options = {"api_key": "unused", "max_retries": 0, "_strict_response_validation": True}
        self.openai = openai.OpenAI(base_url=f"{self.url}/v1", **options)
        self.anthropic = anthropic.Anthropic(base_url=self.url, **options)

    def answer(self, request):
        client_api = next((api for api in PATHS if request.path.endswith(PATHS[api])), None)
        if client_api is None:
            return Reply(status=404)
        try:
            call = Translation(client_api, self.provider_api, request.json, default_max_tokens=1000)
        except Untranslatable as refusal:
            return Reply(status=400, body={"error": {"message": str(refusal)}})
        answer = self.upstream.post(PATHS[self.provider_api], json=call.request)
        if answer.is_error:
            return Reply(status=answer.status_code, body=answer.content)
        if not request.json.get("stream"):
            return Reply(body=call.answer(answer.json()))
        frames = [
            "data: [DONE]\n\n" if event is None else frame(event, event.get("type"))
            for data in payloads(answer.text)
            for event in call.events(data)
        ]
        return Reply(events=["".join(frames)])
