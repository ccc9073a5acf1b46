"""Endless batches for each network."""

import random
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from nymgate_sidecar.model import cascade
from nymgate_sidecar.model.encoder import COLUMNS, CONTINUES, FIRST_TRAIT, SHAPE
from nymgate_sidecar.model.words import Shape
from training.mixture import IGNORED, Mixture, Sample
from training.networks import Skimmer

# Meanings, features, positions, labels, and each row's weight in the loss.
Batch = tuple[Tensor, ...]

BATCH_ROWS = 2048
LINE_ROWS = 63
POOL = 3000
# The probability from which the scout counts as unsure.
HARD_FROM = 0.01
# How often a word is shown without its lexicon entry, or without its vector.
FORGET_TRAITS, FORGET_MEANING = 0.04, 0.07
# One low threshold serves all text, so a false alarm is made dearer where we can least afford it.
SOURCE_WEIGHTS = {
    "code": 3,
    "identifier": 4,
    "foreign": 2,
    "edges": 2,
    "machine": 3,
    "record": 2,
    "german": 2,
    "taught-de": 2,
    "invented-de": 2,
}


def _batch(lines: list[list[Sample]], length: int, mixture: Mixture) -> Batch:
    """The samples of a line follow one another. Positions count from 1 in each; padding has 0."""
    shape = len(lines), length
    rows = np.zeros((*shape, COLUMNS), np.int32)
    labels, positions = np.full(shape, IGNORED), np.zeros(shape, np.int64)
    weights = np.ones(shape, np.float32)
    for number, line in enumerate(lines):
        end = 0
        for sample in line:
            used = number, slice(end, end := end + len(sample.rows))
            rows[used], labels[used] = sample.rows, sample.labels
            positions[used] = np.arange(len(sample.rows)) + 1
            weights[used] = np.where(sample.labels, 1, SOURCE_WEIGHTS.get(sample.source, 1))
    word = np.cumsum(rows[..., CONTINUES] == 0).reshape(shape) - 1
    luck = np.random.random(labels.size)[word]
    rows[luck < FORGET_TRAITS, FIRST_TRAIT:] = 0
    meanings, features = mixture.encoder.vectors(rows)
    meanings[luck > 1 - FORGET_MEANING] = 0
    return tuple(map(torch.from_numpy, (meanings, features, positions, labels, weights)))


def _pool(mixture: Mixture) -> Iterator[tuple[list[Sample], Batch]]:
    """Fresh samples, batched with others of their length."""
    drawn = (sample for _ in range(POOL) if len((sample := mixture.draw()).rows))
    groups: list[list[Sample]] = [[]]
    for sample in sorted(drawn, key=lambda sample: len(sample.rows)):
        if len(sample.rows) * len(groups[-1]) >= BATCH_ROWS:
            groups.append([])
        groups[-1].append(sample)
    mixture.rng.shuffle(groups)
    for group in groups:
        # Few distinct shapes, since the CPU's matrix kernels are compiled for each.
        length = -(-len(group[-1].rows) // 4) * 4
        yield group, _batch([[sample] for sample in group], length, mixture)


def whole_samples(mixture: Mixture) -> Iterator[Batch]:
    while True:
        yield from (batch for _, batch in _pool(mixture))


def _windows(sample: Sample, guess: np.ndarray, rng: random.Random) -> Iterator[Sample]:
    guess = guess[: len(sample.rows)]
    total = (guess[:, 1:] if rng.random() < 0.3 else guess[:, 1:3]).sum(axis=1)
    # Some rows of which the skimmer is sure count too.
    sure = 0.9 if rng.random() < 0.8 else 1
    hard = (total > HARD_FROM) & (total <= sure)
    hard |= (sample.labels > 0) & (guess.argmax(axis=1) != sample.labels)
    hard &= (sample.rows[:, SHAPE] <= Shape.NUMBER) & (sample.labels != IGNORED)
    margin = cascade.READ_MARGIN + rng.randint(-1, 4)
    for window, _ in cascade.windows(hard.nonzero()[0].tolist(), len(guess), margin):
        kept = window[:LINE_ROWS]
        yield Sample(sample.source, sample.rows[kept], sample.labels[kept])


def _packed(windows: list[Sample]) -> list[list[Sample]]:
    """Each window goes into the fullest line that has room for it."""
    by_room: list[list[list[Sample]]] = [[] for _ in range(LINE_ROWS + 1)]
    for window in sorted(windows, key=lambda window: -len(window.rows)):
        needed = len(window.rows)
        room = next((room for room in range(needed, LINE_ROWS) if by_room[room]), LINE_ROWS)
        line = by_room[room].pop() if by_room[room] else []
        by_room[room - needed].append([*line, window])
    return [line for lines in by_room for line in lines]


def hard_windows(mixture: Mixture, scout: Skimmer) -> Iterator[Batch]:
    """The scout is a skimmer that was stopped early, before it could learn the text by heart."""
    lines: list[list[Sample]] = []
    count = BATCH_ROWS // LINE_ROWS
    while True:
        windows: list[Sample] = []
        for samples, batch in _pool(mixture):
            with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
                guesses = scout(*batch[:3]).float().softmax(-1).numpy()
            for sample, guess in zip(samples, guesses, strict=True):
                windows += _windows(sample, guess, mixture.rng)
        lines += _packed(windows)
        mixture.rng.shuffle(lines)
        while len(lines) >= count:
            yield _batch([lines.pop() for _ in range(count)], LINE_ROWS, mixture)
