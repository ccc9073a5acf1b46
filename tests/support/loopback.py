"""A recording HTTP server on a real loopback socket, with control over every write."""

import collections
import json
import select
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.exchange import Reply, Request

LONGEST_STALL = 600


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, path, query, headers, self.read_body())
        try:
            self.deliver(self.server.answer(request), request)
        except ConnectionError:
            request.hung_up.set()
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_CONNECT = serve

    def read_body(self):
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def deliver(self, reply, request):
        self.wait(reply.delay)
        if reply.events is None:
            parts = [encode(reply.body)]
            headers = {"content-type": "application/json", "content-length": len(parts[0])}
        else:
            parts = [encode(event) for event in reply.events]
            headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        chunked = reply.events is not None
        for index, part in enumerate(parts[: reply.end_after]):
            if index == reply.die_after:
                self.close_connection = True
                return
            if index == reply.stall_after:
                self.wait(LONGEST_STALL)
            self.wait(reply.gap if index else 0)
            request.sent_at.append(time.monotonic())
            size = reply.write_size or len(part) or 1
            for start in range(0, len(part), size):
                piece = part[start : start + size]
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
        if chunked:
            self.wfile.write(b"0\r\n\r\n")

    def wait(self, seconds):
        """Sleeps, unless the client hangs up first."""
        poller = select.poll()
        poller.register(self.connection, select.POLLIN)
        if poller.poll(seconds * 1000) and not self.connection.recv(1, socket.MSG_PEEK):
            raise ConnectionResetError

    def log_message(self, *args):
        pass


def encode(body):
    if isinstance(body, dict | list):
        body = json.dumps(body, ensure_ascii=False)
    return body.encode() if isinstance(body, str) else body or b""


class LoopbackServer(ThreadingHTTPServer):
    """Answers from a script, then by `default`. An entry is a Reply, or a function of the Request.

    Used as it is, it stands in for a webhook receiver or a host that must never be called.
    """

    request_queue_size = 1024

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.connections = set()
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def reset(self):
        self.requests = []
        self.default = Reply()
        self._script = collections.deque()

    def script(self, *replies):
        self._script.extend(replies)

    @property
    def last(self):
        return self.requests[-1]

    @property
    def wire(self):
        """Everything received since the last reset, as searchable text."""
        return "\n".join(request.text for request in self.requests)

    def answer(self, request):
        self.requests.append(request)
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.default
        return reply(request) if callable(reply) else reply

    def close(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            super().shutdown_request(connection)

    def __exit__(self, *exception):
        self.close()

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self.connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
