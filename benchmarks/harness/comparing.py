"""Nymgate's CPU time beside its rivals', and whether each target holds."""

import sys
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from benchmarks.harness.measuring import in_turns

COLUMNS = ("Work", "Nymgate, µs", "Beside", "Its µs", "Nymgate takes", "Target")


class Rival(NamedTuple):
    name: str
    seconds: Callable[[], float]  # plays one round, and gives the CPU time of one request
    limit: float | None = None  # the most that Nymgate may take, as a multiple of this rival


def in_words(ratio):
    return f"{ratio:.3g}x as much" if ratio >= 1 else f"{1 / ratio:.3g}x less"


def verdict(target, is_met):
    return f"{target}: {'met' if is_met else '**missed**'}"


def compare(work, ours, rivals, rounds):
    """A row for each rival. A ratio is the median of the rounds' own ratios."""
    print(work, file=sys.stderr)
    own, *others = in_turns([ours, *(rival.seconds for rival in rivals)], rounds)
    rows, lead = [], (work, f"{median(own) * 1e6:,.0f}")
    for rival, theirs in zip(rivals, others, strict=True):
        ratio = median(mine / other for mine, other in zip(own, theirs, strict=True))
        target = verdict(in_words(rival.limit), ratio <= rival.limit) if rival.limit else ""
        rows.append((*lead, rival.name, f"{median(theirs) * 1e6:,.0f}", in_words(ratio), target))
        lead = ("", "")
    return rows
