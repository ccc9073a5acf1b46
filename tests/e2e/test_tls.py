"""A provider behind TLS, reached directly and through a company's proxy."""

import contextlib
import datetime
import select
import socket
import socketserver
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.gateway import Gateway
from tests.support.provider import Provider

BEHIND_THE_PROXY = "provider.localhost"


def self_signed(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=provider")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    hosts = x509.SubjectAlternativeName(map(x509.DNSName, ["localhost", BEHIND_THE_PROXY]))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        self.server.heads.append(client.recv(4096).decode().lower())
        with socket.create_connection(self.server.target) as far, contextlib.suppress(OSError):
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([client, far], [], [])[0][0]).recv(65536):
                (far if ready is client else client).sendall(data)


@pytest.fixture
def certificate(tmp_path):
    return self_signed(tmp_path / "provider.pem")


@pytest.fixture
def secure(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    class Secure(Provider):
        def get_request(self):
            connection, address = super().get_request()
            return context.wrap_socket(connection, server_side=True), address

    with Secure() as provider:
        yield provider


@pytest.fixture
def tunnel(secure):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.heads, server.target = [], secure.server_address
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def gateway_to(folder, host, provider, **env):
    url = f"https://{host}:{provider.server_port}/v1"
    settings = {"kind": "openai", "base_url": url, "keys": ["env:PROVIDER_KEY_TEST"]}
    return Gateway(
        folder, {"providers": {"openai": settings}, "redaction": {"profile": "off"}}, env
    )


def ask(caller, **fields):
    messages = [{"role": "user", "content": "Hello"}]
    body = {"model": "openai/test-model", "messages": messages, **fields}
    return caller.post("/v1/chat/completions", body)


def test_the_proxy_sees_its_password_and_the_provider_its_key(
    tmp_path, certificate, secure, tunnel
):
    proxy = f"http://me:pw@127.0.0.1:{tunnel.server_address[1]}"
    env = {"HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1", "SSL_CERT_FILE": certificate}
    with gateway_to(tmp_path / "gateway", BEHIND_THE_PROXY, secure, **env) as gateway:
        caller = gateway.caller()
        answers = [ask(caller), ask(caller, stream=True), ask(caller)]

    assert all("Hello" in answer.raise_for_status().text for answer in answers)
    assert tunnel.heads[0].startswith(f"connect {BEHIND_THE_PROXY}:{secure.server_port} ")
    assert all("basic bwu6chc=" in head and "bearer" not in head for head in tunnel.heads)
    assert len(tunnel.heads) < len(secure.requests)
    assert "authorization" in secure.last.headers
    assert not any("proxy-authorization" in request.headers for request in secure.requests)


@pytest.mark.parametrize("trusted", [True, False])
def test_only_a_trusted_certificate_gets_a_request(tmp_path, certificate, secure, trusted):
    known = certificate if trusted else self_signed(tmp_path / "another.pem")
    with gateway_to(tmp_path / "gateway", "localhost", secure, SSL_CERT_FILE=known) as gateway:
        answer = ask(gateway.caller())

    assert answer.is_success == bool(secure.requests) == trusted
