"""Two networks in a row: a small one skims all the text, a large one reads where it is unsure."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from nymgate_sidecar.model.encoder import SHAPE, Encoded, Encoder, Floats
from nymgate_sidecar.model.words import Shape

# The skimmer's word stands when its probability is outside these.
UNSURE_FROM, UNSURE_TO = 0.002, 0.8
# A number is never a name, and an address needs a higher probability than a name does.
_UNSURE_OF_NUMBER_FROM = 0.04
# In rows. The skimmer sees no further than its margin, so no word is short of context.
SKIM_WINDOW, SKIM_MARGIN = 2048, 18
READ_WINDOW, READ_MARGIN = 64, 6
# Windows share a run up to this many rows. Beyond it, attention costs more than a run saves.
_RUN_ROWS = 72
_READER_WEIGHT = 0.85


class Window(NamedTuple):
    rows: range
    # The rows that it is read for. The others are their context.
    core: range


def windows(rows: Sequence[int], length: int, margin: int) -> Iterator[Window]:
    """Covers the ascending `rows` of a text of `length` rows."""
    cores: list[range] = []
    for row in rows:
        if cores and row - cores[-1].stop < 2 * margin and row - cores[-1].start < READ_WINDOW:
            cores[-1] = range(cores[-1].start, row + 1)
        else:
            cores.append(range(row, row + 1))
    for core in cores:
        yield Window(range(max(core.start - margin, 0), min(core.stop + margin, length)), core)


class Cascade:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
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
        """For every word, each label's probability, read closely where `labels` are in doubt."""
        guess = _by_word(text, skimmed)
        total = guess[:, labels].sum(axis=1)
        is_number = text.rows[text.starts[:-1], SHAPE] == Shape.NUMBER.value
        floor = np.where(is_number, _UNSURE_OF_NUMBER_FROM, UNSURE_FROM)
        unsure = (total > floor) & (total < UNSURE_TO) & text.taggable
        if not unsure.any():
            return guess
        rows = unsure.repeat(np.diff(text.starts)).nonzero()[0].tolist()
        scores = skimmed.copy()
        # A run never mixes texts: its int8 scales would make one text's spans depend on another.
        for run in _runs(windows(rows, len(text.rows), READ_MARGIN)):
            read = np.array([row for window in run for row in window.rows])
            in_core = np.array([row in window.core for window in run for row in window.rows])
            positions = np.concatenate([np.arange(len(window.rows)) + 1 for window in run])
            second_guess = self._run(self._reader, text.rows[read], positions=positions)[in_core]
            scores[read[in_core]] += _READER_WEIGHT * (second_guess - skimmed[read[in_core]])
        return _by_word(text, scores)

    def _run(
        self, network: onnxruntime.InferenceSession, rows: NDArray[np.int32], **more: object
    ) -> Floats:
        meanings, features = self._encoder.vectors(rows[None])
        scores: Floats = network.run(None, {"meanings": meanings, "features": features, **more})[0]
        return scores.squeeze(0)


def _load(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A plan would be kept for every input length, and gains nothing on inputs this small.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        path,
        options,
        providers=["CPUExecutionProvider"],
        # The fused operator is ten times slower than the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"],
    )


def _runs(all_windows: Iterable[Window]) -> list[list[Window]]:
    runs: list[list[Window]] = []
    room = 0
    for window in all_windows:
        if len(window.rows) > room:
            runs.append([])
            room = _RUN_ROWS
        runs[-1].append(window)
        room -= len(window.rows)
    return runs


def _by_word(text: Encoded, scores: Floats) -> Floats:
    """The softmax of each word's mean scores."""
    means = np.add.reduceat(scores, text.starts[:-1])
    means /= (text.starts[1:] - text.starts[:-1])[:, None]
    powers: Floats = np.exp(means - means.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers
