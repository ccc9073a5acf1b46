"""A report as a table, and then what the averages would hide."""

from collections import defaultdict
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from nymgate.comparison.report import ALL, Figures, Report, Row
from nymgate.comparison.running import Outcome

_FIGURES = ("Score\nA", "\nB", "Dips", "USD\nA", "\nB", "ms\nA", "\nB")


def show(report: Report) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for side, configuration in (("A", report.a), ("B", report.b)):
        console.print(f"{side}  {configuration['id']}  ({configuration['file']})")
    table = Table(
        *(Column(name, overflow="fold") for name in ("Task", "Lang.")),
        *(Column(name, justify="right", overflow="fold") for name in ("n", *_FIGURES)),
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
    )
    for row in report.rows:
        table.add_row(*map(Text, _cells(row)), style="red" if row.dips else None)
    console.print(table)

    dips = [result for result in report.cases if result.losses]
    console.print(f"B lost something that A had right in {len(dips)} of {len(report.cases)} cases.")
    for result in dips:
        console.print(f"  {result.id} ({result.task}, {result.language}): {result.losses}")

    remarks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for result in report.cases:
        for side, outcome in (("A", result.a), ("B", result.b)):
            for remark in _remarks(outcome):
                remarks[side, remark].append(result.id)
    for (side, remark), ids in sorted(remarks.items()):
        console.print(f"{side} {remark}\n  in: {', '.join(ids)}")


def _cells(row: Row) -> list[str]:
    return [
        *("all" if name == ALL else name for name in (row.task, row.language)),
        str(row.cases),
        *(f"{side.score:.1%}" for side in (row.a, row.b)),
        str(len(row.dips) or ""),
        *map(_cost, (row.a, row.b)),
        *(f"{side.median_latency_ms:.0f}" for side in (row.a, row.b)),
    ]


def _cost(figures: Figures) -> str:
    return "unknown" if figures.cost_usd is None else f"{figures.cost_usd:.5f}"


def _remarks(outcome: Outcome) -> Iterator[str]:
    if outcome.error:
        yield f"failed, which scores 0, with {outcome.error}"
    elif outcome.fell_back:
        yield f"was answered by its fallback, {outcome.served_by}"
    if not outcome.pinned:
        yield "ran at the model's own temperature, as it refused 0"
