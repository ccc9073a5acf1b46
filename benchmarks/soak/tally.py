"""What the clients saw, and whether the usage rows say the same."""

from collections import Counter
from dataclasses import dataclass, field

from tests.support.exchange import Reply


class Fault(Exception):
    """The gateway did what it must not."""


class Refused(Exception):
    """By the error's code."""


@dataclass
class Tally:
    seen: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    # By X-Client-Request-Id: how many answers began, and which calls got theirs in full.
    begun: Counter = field(default_factory=Counter)
    whole: set = field(default_factory=set)
    # When the detector last came back from a kill. It is infinite while it is away.
    detector_back_at: float = 0

    def unmatched(self, rows):
        """Answers without their one row, rows without an answer, and rows with wrong counts."""
        billed = Counter(row["client_request_id"] for row in rows if row["requests"])
        wrong = [row for row in rows if row["client_request_id"] in self.whole and not _exact(row)]
        return (self.begun - billed).total() + (billed - self.begun).total() + len(wrong)


def _exact(row):
    if row["cache_hit"]:
        return row["status"] == 200 and not row["cost_nanodollars"]
    completion = 0 if row["route"] == "/v1/embeddings" else Reply.output_tokens
    # A failed attempt before the answer may have been charged as well.
    counts = row["prompt_tokens"], row["completion_tokens"]
    return row["status"] == 200 and (row["attempts"] or counts == (Reply.input_tokens, completion))
