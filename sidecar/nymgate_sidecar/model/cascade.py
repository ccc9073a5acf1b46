"""Two networks in a row: a small one skims all the text, a large one reads where it is unsure."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from nymgate_sidecar.model.encoder import Encoded, Encoder, Floats

# The skimmer's word stands when its probability is outside these.
UNSURE_FROM, UNSURE_TO = 0.01, 0.97
# In rows. The skimmer sees no further than its margin, so its windows leave no seam.
SKIM_WINDOW, SKIM_MARGIN = 2048, 18
READ_WINDOW, READ_MARGIN = 96, 8
_READER_WEIGHT = 0.7


def windows(
    rows: Sequence[int], length: int, size: int, margin: int
) -> Iterator[tuple[slice, slice]]:
    """Groups ascending `rows`, and yields each group's window and the part of it to believe."""
    first = 0
    for index, row in enumerate(rows):
        following = rows[index + 1] if index + 1 < len(rows) else None
        if following is None or following - row > 2 * margin or following - rows[first] >= size:
            start = rows[first]
            yield (
                slice(max(start - margin, 0), min(row + 1 + margin, length)),
                slice(start, row + 1),
            )
            first = index + 1


def softmax(scores: Floats) -> Floats:
    powers: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _load(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A plan is kept for every input length, and gains nothing on inputs this small.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Cascade:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        onnxruntime.disable_telemetry_events()
        self._encoder = encoder
        self._skimmer = _load(folder / "skimmer.onnx")
        self._reader = _load(folder / "reader.onnx")

    def skim(self, text: Encoded) -> Floats:
        """Scores for every row."""
        parts = []
        for start in range(0, len(text.rows), SKIM_WINDOW):
            lead = min(start, SKIM_MARGIN)
            rows = text.rows[start - lead : start + SKIM_WINDOW + SKIM_MARGIN]
            parts.append(self._run(self._skimmer, rows)[lead : lead + SKIM_WINDOW])
        return np.concatenate(parts)

    def probabilities(self, text: Encoded, skimmed: Floats, labels: slice) -> Floats:
        """For every word, the probability of each of `labels`."""
        first_guess = self._by_word(text, skimmed)[:, labels]
        unsure = (first_guess.sum(axis=1) > UNSURE_FROM) & (first_guess.max(axis=1) < UNSURE_TO)
        if not unsure.any():
            return first_guess
        rows = unsure.repeat(np.diff(text.starts)).nonzero()[0].tolist()
        scores = skimmed.copy()
        # One window a run: int8 scales are set by a whole batch, which would tie windows together.
        for window, core in windows(rows, len(text.rows), READ_WINDOW, READ_MARGIN):
            read = self._run(self._reader, text.rows[window])
            read = read[core.start - window.start : core.stop - window.start]
            scores[core] += _READER_WEIGHT * (read - scores[core])
        return self._by_word(text, scores)[:, labels]

    @staticmethod
    def _by_word(text: Encoded, scores: Floats) -> Floats:
        means = np.add.reduceat(scores, text.starts[:-1])
        means /= (text.starts[1:] - text.starts[:-1])[:, None]
        return softmax(means)

    def _run(self, network: onnxruntime.InferenceSession, rows: NDArray[np.int32]) -> Floats:
        meanings, features = self._encoder.vectors(rows[None])
        scores: Floats = network.run(None, {"meanings": meanings, "features": features})[0][0]
        return scores
