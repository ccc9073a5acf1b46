"""A provider of every API that answers with all that it was told, so that answers are large too."""

import json
import sys
import threading
from dataclasses import replace

from tests.support.pages import ROOT
from tests.support.process import Process
from tests.support.provider import Provider, Reply

# An event takes about 200 bytes to carry five characters. A stream repeats this fraction of its
# prompt, and so is about as large on the wire.
STREAMED_SHARE = 40
_WRITE_BYTES = 16 * 1024


def reflection(body):
    """The text of the answer to a request in which each turn is a string or a list of parts."""
    turns = body.get("messages") or body["input"]
    texts = [_text(turn["content"]) for turn in turns if isinstance(turn, dict)]
    if "response_format" in body:
        return json.dumps({"turns": texts})
    return "\n".join(texts)


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _reply(request):
    text = reflection(request.json)
    if request.json.get("stream"):
        # At a space, so that no pseudonym is cut in half.
        text = text[: text.find(" ", len(text) // STREAMED_SHARE)]
    return Reply(text)


class _Mirroring(Provider):
    def answer(self, request):
        self.default = _reply
        reply = super().answer(request)
        self.requests.clear()
        self.responses.stored.clear()
        if reply.events is None:
            return reply
        # In writes of one size, or the number of reads would depend on the scheduler.
        return replace(reply, events=["".join(reply.events)], write_size=_WRITE_BYTES)


class Mirror(Process):
    ready_path = "/v1/models"

    def __init__(self, directory):
        super().__init__(directory, {"PYTHONPATH": ROOT})

    def command(self):
        return [sys.executable, "-m", __name__, self.port]


if __name__ == "__main__":
    with _Mirroring(port=int(sys.argv[1])):
        threading.Event().wait()
