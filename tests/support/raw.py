"""A client on a bare socket, which sends and reads at whatever pace a test wants."""

import http.client
import json
import socket


class RawClient:
    def __init__(self, gateway):
        self.socket = small_socket(gateway.port)

    def send(self, data):
        self.socket.sendall(data)

    def response(self):
        """Its body is still to be read."""
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def refusal(self):
        response = self.response()
        return response.status, json.load(response)["error"]["code"]

    def is_closed(self):
        """Waits until it is, or until more bytes come."""
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()


def small_socket(port):
    """With a fixed, small buffer, so that the kernel does not read ahead for a slow reader."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * 1024)
    client.settimeout(60)
    client.connect(("127.0.0.1", port))
    return client


def post(path, key, body, headers=None):
    """The head and the body of a request, as bytes."""
    content = json.dumps(body).encode()
    fields = {"host": "gateway", "authorization": f"Bearer {key}", "content-length": len(content)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in (fields | (headers or {})).items())
    return f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode(), content
