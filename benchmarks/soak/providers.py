"""Two providers that repeat what they are told and look out for marked values. One flaps."""

import json
import random
import re
import sys
import time

from tests.support.pages import ROOT
from tests.support.process import Process, free_port
from tests.support.provider import Provider, Reply, ToolCall
from tests.support.samples import TOKEN

DOMAIN, CARD = "marked.example", "4539 1488 0343 6467"
MARKED = re.compile("|".join(map(re.escape, (DOMAIN, CARD, TOKEN))).encode())
LEAK = "A marked value arrived"
# A request with this output limit is answered by its prompt, so many times.
LONG_LIMIT, REPEATS = 999_999, 4000
# With this one it is answered so slowly that its client is gone before the end.
SLOW_LIMIT = 999

_EVENTS, _EVENT_GAP, _SLOW_EVENT_GAP = 20, 0.01, 0.2
_LONG_EVENT_CHARACTERS = 8192
_HEALTHY_SECONDS, _FAILING_SECONDS, _DOWN_SECONDS = 8, 4, 3
_FAILURES = [
    {"status": 500},
    {"status": 429, "headers": {"retry-after": "1"}},
    {"body": "<html>Bad gateway</html>"},
    {"die_after": 0},
    {"die_after": 4},
    {"stall_after": 0},
    {"stall_after": 4},
]


class _Echoing(Provider):
    failing = False

    def reset(self):
        super().reset()
        self.default = self._reply

    def answer(self, request):
        if MARKED.search(request.text.encode()):
            print(LEAK, flush=True)
        reply = super().answer(request)
        self.requests.clear()
        self.responses.stored.clear()
        return reply

    def _reply(self, request):
        body, text = request.json, request.prompt
        body["stream_options"] = {"include_usage": True}  # as Mistral does, which is never asked
        if "response_format" in body:
            text = json.dumps({"name": "Contact", "email": text})
        limit = (
            body.get("max_tokens")
            or body.get("max_output_tokens")
            or body.get("max_completion_tokens")
        )
        if limit == LONG_LIMIT:
            return Reply(text * REPEATS, cuts=_LONG_EVENT_CHARACTERS)
        failure = random.choice(_FAILURES) if self.failing else {}
        gap = _SLOW_EVENT_GAP if limit == SLOW_LIMIT else _EVENT_GAP
        said = (
            {"tool_calls": [ToolCall("send", {"text": text})]}
            if "tools" in body
            else {"text": text}
        )
        return Reply(**said, cuts=len(text) // _EVENTS + 1, gap=gap, **failure)


class Providers(Process):
    ready_path = "/v1/models"

    def __init__(self, directory):
        super().__init__(directory, {"PYTHONPATH": ROOT})
        self.flapping_port = free_port()

    def command(self):
        return [sys.executable, "-m", __name__, self.port, self.flapping_port]


def _serve(steady_port, flapping_port):
    with _Echoing(port=steady_port):
        while True:
            with _Echoing(port=flapping_port) as flapping:
                time.sleep(_HEALTHY_SECONDS)
                flapping.failing = True
                time.sleep(_FAILING_SECONDS)
            time.sleep(_DOWN_SECONDS)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
