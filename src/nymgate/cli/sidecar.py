"""`nymgate sidecar`: the detector on its own, for gateways on other machines."""

import os
import socket
from ipaddress import ip_address
from typing import Annotated

import typer

from nymgate.cli.detection import fail, load_detector


def sidecar(
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8090,
    spacy_pipeline: Annotated[
        list[str] | None,
        typer.Option(help="Add an installed spaCy pipeline, or one in a folder. Repeatable."),
    ] = None,
    recognizer: Annotated[
        list[str] | None,
        typer.Option(help="Add a Presidio recogniser: its name, module:name or a YAML file."),
    ] = None,
) -> None:
    """Run the detector alone. Callers must send the token in SIDECAR_TOKEN, if that is set."""
    token = os.environ.get("NYMGATE_SIDECAR_TOKEN") or os.environ.get("SIDECAR_TOKEN")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not token and not ip_address(address[0]).is_loopback:
            fail(f"{host} is reachable from other machines: set SIDECAR_TOKEN to a long secret.")
        listener = socket.create_server(address, family=family)
    except OSError as error:
        fail(f"cannot listen on {host}:{port} ({error.strerror}): change --host or --port.")

    from nymgate_sidecar.service import create_server

    detector = load_detector(spacy_pipeline or (), recognizer or ())
    shown_host = f"[{host}]" if ":" in host else host
    typer.echo(f"Detector {detector.version} on http://{shown_host}:{listener.getsockname()[1]}")
    create_server(detector, token).run([listener])
