"""Trains the skimmer on everything, then the reader on the windows that the skimmer finds hard."""

import pickle
import random
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nymgate_sidecar.model import cascade
from nymgate_sidecar.model.encoder import COLUMNS, CONTINUES, FIRST_TRAIT, SHAPE, Encoder
from nymgate_sidecar.model.lexicon import Lexicon
from nymgate_sidecar.model.words import Shape
from training.mixture import IGNORED, Sample
from training.networks import Reader, Skimmer, pretrained_reader
from training.workspace import Workspace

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
    "templates-en": 2,
}


def _batches(samples: list[Sample], rows: int, rng: random.Random) -> list[list[Sample]]:
    batches: list[list[Sample]] = []
    for start in range(0, len(samples), 4000):
        batches.append([])
        for sample in sorted(samples[start : start + 4000], key=lambda sample: len(sample.rows)):
            if len(sample.rows) * len(batches[-1]) >= rows:
                batches.append([])
            batches[-1].append(sample)
    rng.shuffle(batches)
    return batches


def _tensors(batch: list[Sample], encoder: Encoder) -> tuple[Tensor, ...]:
    # Few distinct shapes, since the CPU's matrix kernels are compiled for each.
    length = -(-max(len(sample.rows) for sample in batch) // 4) * 4
    rows = np.zeros((len(batch), length, COLUMNS), np.int32)
    labels = np.full((len(batch), length), IGNORED)
    mask = np.zeros((len(batch), length), bool)
    for number, sample in enumerate(batch):
        used = number, slice(len(sample.rows))
        rows[used], labels[used], mask[used] = sample.rows, sample.labels, True
    word = np.cumsum(rows[..., CONTINUES] == 0).reshape(mask.shape) - 1
    luck = np.random.random(mask.size)[word]
    rows[luck < FORGET_TRAITS, FIRST_TRAIT:] = 0
    meanings, features = encoder.vectors(rows)
    meanings[luck > 1 - FORGET_MEANING] = 0
    return tuple(map(torch.from_numpy, (meanings, features, mask, labels)))


def _fit(network: nn.Module, groups: list[dict], batches: list[list[Sample]], encoder: Encoder):
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1 - step / len(batches))
    )
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        *inputs, labels = _tensors(batch, encoder)
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(*inputs)
        errors = F.cross_entropy(scores.float().mT, labels, reduction="none")
        weights = torch.tensor([[SOURCE_WEIGHTS.get(sample.source, 1)] for sample in batch])
        loss = (errors * torch.where(labels == 0, weights, 1)).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % (len(batches) // 20) == 0:
            seconds = time.monotonic() - started
            print(f"{step}/{len(batches)} loss {np.mean(losses):.4f} {seconds:.0f} s", flush=True)
            losses.clear()


def _load(workspace: Workspace) -> tuple[list[Sample], Encoder]:
    torch.manual_seed(0)
    np.random.seed(0)
    samples = pickle.loads((workspace / "samples.pickle").read_bytes())
    return samples, Encoder(workspace / "model", Lexicon(workspace / "model"))


def fit_skimmer(workspace: Workspace) -> None:
    samples, encoder = _load(workspace)
    skimmer = Skimmer()
    batches = _batches(samples, 2000, random.Random(0))
    _fit(skimmer, [{"params": skimmer.parameters(), "lr": 2e-3}], batches, encoder)
    torch.save(skimmer.state_dict(), workspace / "skimmer.pt")


def _hard_windows(batch: list[Sample], probabilities: np.ndarray, rng) -> Iterator[Sample]:
    for sample, guess in zip(batch, probabilities, strict=True):
        guess = guess[: len(sample.rows)]
        # The skimmer is surer here than on text that it has not seen, so some sure rows count too.
        total = (guess[:, 1:] if rng.random() < 0.25 else guess[:, 1:3]).sum(axis=1)
        sure = cascade.UNSURE_TO if rng.random() < 0.8 else 1
        hard = (total > cascade.UNSURE_FROM / 2) & (total <= sure)
        hard |= (sample.labels > 0) & (guess.argmax(axis=1) != sample.labels)
        hard &= sample.rows[:, SHAPE] <= Shape.NUMBER
        rows = (hard & (sample.labels != IGNORED)).nonzero()[0].tolist()
        margin = cascade.READ_MARGIN + rng.randint(-1, 3)
        for window, _ in cascade.windows(rows, len(guess), margin):
            yield Sample(sample.source, sample.rows[window], sample.labels[window])


def fit_reader(workspace: Workspace, steps: int) -> None:
    samples, encoder = _load(workspace)
    rng, rows = random.Random(0), 900
    skimmer = Skimmer()
    skimmer.load_state_dict(torch.load(workspace / "skimmer.pt"))
    hard: list[Sample] = []
    wanted = steps * rows
    for batch in _batches(samples, 2000, rng):
        with torch.no_grad():
            guesses = skimmer(*_tensors(batch, encoder)[:3]).softmax(-1).numpy()
        for window in _hard_windows(batch, guesses, rng):
            hard.append(window)
            wanted -= len(window.rows)
        if wanted < 0:
            break
    rng.shuffle(hard)

    reader: Reader = pretrained_reader(workspace)
    groups = [{"params": [], "lr": 1.5e-4}, {"params": [], "lr": 1.5e-3}]
    for name, parameter in reader.named_parameters():
        groups[name.startswith(("features", "head"))]["params"].append(parameter)
    _fit(reader, groups, _batches(hard, rows, rng), encoder)
    torch.save(reader.state_dict(), workspace / "reader.pt")
