"""What a worker and its parent say to each other, over a socket pair.

The parent sends `Orders` as a line of JSON. The worker boots, and reports in another: null, or a
ConfigError's two parts. The parent answers with one byte, and then says no more. When the socket
closes, the other side is gone.
"""

import msgspec

from nymgate.config.settings import Settings
from nymgate.detector.connection import Address

SERVE = b"s"
WELCOME_AND_SERVE = b"w"


class Orders(msgspec.Struct):
    settings: Settings
    listener: int
    sidecar: Address
