"""The trained model's files, and the code that turns text into its input.

Training imports this package too, so that the two cannot drift apart.
"""

import os
from pathlib import Path

# Otherwise ONNX Runtime writes a device id and a database of events as soon as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

FOLDER = Path(__file__).parent
# The networks' outputs, in order.
LABELS: tuple[str, ...] = ("O", "PERSON", "ADDRESS", "LOCATION", "ORGANIZATION")
