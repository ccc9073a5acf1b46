"""Totals per task and language, beside every case that got worse."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import msgspec

from nymgate.comparison.running import Outcome
from nymgate.comparison.suite import Case
from nymgate_middleware.budget.caps import NANO

ALL = "*"


class Configuration(NamedTuple):
    id: str
    file: str


class Result(msgspec.Struct):
    id: str
    task: str
    language: str
    a: Outcome
    b: Outcome

    @property
    def losses(self) -> list[str]:
        """What A got right and B did not, whatever B gained elsewhere."""
        return [name for name in self.b.missed if name not in self.a.missed]


class Figures(msgspec.Struct):
    score: float
    # None unless every call's price is known.
    cost_usd: float | None
    median_latency_ms: float
    errors: int


class Row(msgspec.Struct):
    task: str
    language: str
    cases: int
    a: Figures
    b: Figures
    # B's score less A's.
    change: float
    # The ids of the cases in which B lost something.
    dips: list[str]


class Report(msgspec.Struct):
    a: dict[str, str]
    b: dict[str, str]
    rows: list[Row]
    cases: list[Result]


def report(
    configurations: Sequence[Configuration],
    cases: Sequence[Case],
    outcomes: Sequence[Sequence[Outcome]],
) -> Report:
    results = [
        Result(str(case.id), case.task, case.language, a, b)
        for case, a, b in zip(cases, *outcomes, strict=True)
    ]
    groups: defaultdict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        for task in {result.task, ALL}:
            for language in {result.language, ALL}:
                groups[task, language].append(result)
    order = sorted(groups, key=lambda group: (group[1] == ALL, group[0] == ALL, group))
    rows = [_row(*group, groups[group]) for group in order]
    first, second = (configuration._asdict() for configuration in configurations)
    return Report(first, second, rows, results)


def _row(task: str, language: str, results: list[Result]) -> Row:
    a, b = _figures([r.a for r in results]), _figures([r.b for r in results])
    dips = [result.id for result in results if result.losses]
    return Row(task, language, len(results), a, b, round(b.score - a.score, 6), dips)


def _figures(outcomes: list[Outcome]) -> Figures:
    costs = [o.cost_nanodollars for o in outcomes if o.cost_nanodollars is not None]
    return Figures(
        round(fmean(outcome.score for outcome in outcomes), 6),
        sum(costs) / NANO if len(costs) == len(outcomes) else None,
        round(median(outcome.latency_ms for outcome in outcomes), 1),
        sum(outcome.error is not None for outcome in outcomes),
    )
