"""The sidecar as the gateway's child: set up through stdin, and gone when stdin closes."""

import json
import os
import signal
import socket
import sys
import threading


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os._exit(0)


def main() -> None:
    # Ctrl-C reaches the whole process group, and the gateway still needs us while it drains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    line = sys.stdin.readline()
    if not line:
        return
    settings = json.loads(line)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    # These take a second to import, and the parent may die meanwhile.
    from nymgate_sidecar.detector import Detector
    from nymgate_sidecar.extras import BadExtra
    from nymgate_sidecar.service import create_server

    try:
        detector = Detector(settings.get("spacy_pipelines", ()), settings.get("recognizers", ()))
    except BadExtra as error:
        sys.exit(str(error))
    server = create_server(detector, settings.get("token"))
    # Off the main thread uvicorn installs no signal handlers, so SIGINT stays ignored.
    serving = threading.Thread(target=server.run, args=([socket.socket(fileno=settings["fd"])],))
    serving.start()
    serving.join()


if __name__ == "__main__":
    main()
