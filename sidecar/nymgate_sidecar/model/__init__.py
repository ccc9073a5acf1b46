"""The trained model's files, and the code that turns text into its input.

Training imports this package too, so that the two cannot drift apart.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
# The networks' outputs, in order.
LABELS = ("O", "PERSON", "ADDRESS", "LOCATION", "ORGANIZATION")
