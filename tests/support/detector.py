"""A stand-in for the sidecar, for tests that need exact spans or a detector that misbehaves."""

import re

from tests.support.exchange import Reply
from tests.support.loopback import LoopbackServer

VERSION = "scripted"


def spans_reply(spans):
    return Reply(body={"version": VERSION, "spans": spans})


class Detector(LoopbackServer):
    """Unless scripted, reports each of `names` as a person, wherever it stands as a word."""

    def reset(self):
        super().reset()
        self.names = []
        self.default = lambda request: spans_reply([self.find(t) for t in request.json["texts"]])

    def find(self, text):
        found = (m for name in self.names for m in re.finditer(rf"\b{re.escape(name)}\b", text))
        return sorted([*match.span(), "PERSON", True] for match in found)

    def answer(self, request):
        if request.path == "/healthz":
            return Reply(body={"version": VERSION})
        return super().answer(request)
