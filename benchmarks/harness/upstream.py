"""A chat provider that costs almost nothing, so that the machine's time goes to what is measured.

Its answer repeats a pseudonym of the request, when there is one, so restoring has work to do.
Its arguments are a port and, optionally, the seconds between a stream's events, and those of a
further pause after its first.
"""

import asyncio
import json
import re
import sys

import httptools
import uvloop

EVENTS = 100
EVENT_GAP = 0.01  # apart, as a model sends them: back to back they would merge into one read
PSEUDONYM = re.compile(rb"EMAIL_[a-z0-9]{8}")
SLOT = b"the_front_desk"  # as long as a pseudonym, so that lengths hold when one takes its place
WORDS = "We will write to the_front_desk and then look at the rest of the order today.".split()  # noqa: SIM905
HEAD = {
    "id": "chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT",
    "created": 1767225600,
    "model": "test-model",
}
USAGE = {"prompt_tokens": 250, "completion_tokens": 100, "total_tokens": 350}


def plain(body):
    encoded = json.dumps(body).encode()
    head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    return head % len(encoded) + encoded


def chunk(data):
    frame = f"data: {data}\n\n".encode()
    return b"%x\r\n%b\r\n" % (len(frame), frame)


def event(choices, **fields):
    return chunk(
        json.dumps({**HEAD, "object": "chat.completion.chunk", "choices": choices, **fields})
    )


def delta(text, finish_reason=None):
    return event([{"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}])


MODELS = plain({"object": "list", "data": [{"id": "test-model", "object": "model"}]})
MESSAGE = {"role": "assistant", "content": " ".join(WORDS * 5)}
CHOICE = {"index": 0, "message": MESSAGE, "finish_reason": "stop"}
COMPLETION = plain({**HEAD, "object": "chat.completion", "choices": [CHOICE], "usage": USAGE})
STREAM = [
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n",
    *(delta(f" {WORDS[index % len(WORDS)]}") for index in range(EVENTS - 1)),
    delta("", "stop") + event([], usage=USAGE) + chunk("[DONE]") + b"0\r\n\r\n",
]


class Connection(asyncio.Protocol):
    def __init__(self, gap, pause):
        self.gap, self.pause = gap, pause

    def connection_made(self, transport):
        self.transport = transport
        self.parser = httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_message_begin(self):
        self.body = b""

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        found = PSEUDONYM.search(self.body)
        mention = found[0] if found else SLOT
        if not self.body:
            self.transport.write(MODELS)
        elif b'"stream"' in self.body:
            self.send(0, mention)
        else:
            self.transport.write(COMPLETION.replace(SLOT, mention))

    def send(self, index, mention):
        if index < len(STREAM) and not self.transport.is_closing():
            self.transport.write(STREAM[index].replace(SLOT, mention))
            delay = self.gap + self.pause if index == 1 else self.gap
            asyncio.get_running_loop().call_later(delay, self.send, index + 1, mention)


async def serve(port, gap=EVENT_GAP, pause=0):
    server = await asyncio.get_running_loop().create_server(
        lambda: Connection(float(gap), float(pause)), "127.0.0.1", int(port), backlog=4096
    )
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve(*sys.argv[1:]))
