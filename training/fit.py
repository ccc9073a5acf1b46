"""Trains the skimmer on everything, and the reader on the windows that a skimmer finds hard."""

import itertools
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, IterableDataset

from training import batches
from training.mixture import Mixture
from training.networks import Skimmer, pretrained_reader
from training.workspace import Workspace

WARM_UP_STEPS = 150


class _Stream(IterableDataset):
    def __init__(self, make: Callable[[], Iterator[batches.Batch]]) -> None:
        self._make = make

    def __iter__(self) -> Iterator[batches.Batch]:
        return self._make()


def _fit(
    network: nn.Module, groups: list[dict], make: Callable[[], Iterator[batches.Batch]], steps: int
) -> None:
    """A second process draws the batches."""
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
    )
    loader = DataLoader(_Stream(make), batch_size=None, num_workers=1, prefetch_factor=100)
    started, losses = time.monotonic(), []
    for step, (*inputs, labels, weights) in enumerate(itertools.islice(loader, steps), 1):
        with torch.autocast("cpu", torch.bfloat16):
            scores: Tensor = network(*inputs)
        loss = (F.cross_entropy(scores.float().mT, labels, reduction="none") * weights).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % (steps // 40) == 0:
            seconds = time.monotonic() - started
            print(f"{step}/{steps} loss {np.mean(losses):.4f} {seconds:.0f} s", flush=True)
            losses.clear()


def fit_skimmer(workspace: Workspace, name: str, steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    skimmer, mixture = Skimmer(), Mixture(workspace, seed)
    groups = [{"params": skimmer.parameters(), "lr": 1.5e-3}]
    _fit(skimmer, groups, lambda: batches.whole_samples(mixture), steps)
    torch.save(skimmer.state_dict(), workspace / f"{name}.pt")


def fit_reader(workspace: Workspace, steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    scout, mixture = Skimmer().eval(), Mixture(workspace, seed)
    scout.load_state_dict(torch.load(workspace / "scout.pt"))
    reader = pretrained_reader(workspace)
    reader.compile()
    groups = [{"params": [], "lr": 1.5e-4}, {"params": [], "lr": 1.5e-3}]
    for name, parameter in reader.named_parameters():
        groups[name.startswith(("features", "head"))]["params"].append(parameter)
    _fit(reader, groups, lambda: batches.hard_windows(mixture, scout), steps)
    torch.save(reader.state_dict(), workspace / "reader.pt")
