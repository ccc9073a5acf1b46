"""A client for /ws."""

import json

from websockets.sync.client import connect

from tests.support.gateway import bearer

MODEL = "openai/test-model"


class Socket:
    def __init__(self, caller, query="", **options):
        url = f"{caller.gateway.url.replace('http', 'ws')}/ws{query}"
        options = options or {"additional_headers": bearer(caller.key)}
        self.connection = connect(url, proxy=None, **options).__enter__()
        self.hello = self.receive()

    def send(self, **frame):
        self.connection.send(json.dumps(frame))

    def receive(self):
        return json.loads(self.connection.recv(timeout=60))

    def ask(self, text, model=MODEL):
        """The frame that ends the answer, and the text of the chunks before it."""
        self.send(type="message", id="m1", text=text, model=model)
        streamed = ""
        while (frame := self.receive())["type"] == "message_chunk":
            streamed += frame["delta"]
        return frame, streamed

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.connection.__exit__(*exception)
