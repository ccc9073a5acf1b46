"""`nymgate eval`: the detector's figures on your own labelled texts."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nymgate.cli.detection import ProfileOption, fail, load_detection
from nymgate.cli.options import AsJson, Config
from nymgate.cli.output import print_json, wants_json

if TYPE_CHECKING:
    from nymgate_sidecar.evaluation import Report, Score


def evaluate(
    files: Annotated[
        list[Path],
        typer.Argument(
            exists=True,
            dir_okay=False,
            help='JSON Lines of {"text", "spans": [{"start", "end", "type"}], "language"}.',
        ),
    ],
    profile: ProfileOption = None,
    config: Config = None,
    misses: Annotated[int, typer.Option(min=0, help="How many misses the table lists.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Measure recall and over-redaction by category, casing and language, and list the misses."""
    from rich.console import Console
    from rich.progress import track

    from nymgate_sidecar import evaluation

    try:
        examples = [example for file in files for example in evaluation.read_examples(file)]
    except ValueError as error:
        fail(f"{error}.")
    if not examples:
        fail(f"there is no labelled text in {', '.join(map(str, files))}.")
    detect, categories = load_detection(config, profile)
    quiet = not sys.stderr.isatty()
    examples_with_progress = track(
        examples, "Scoring", console=Console(stderr=True), transient=True, disable=quiet
    )
    report = evaluation.evaluate(examples_with_progress, detect, categories)
    if wants_json(as_json):
        print_json(_as_data(report))
    else:
        _print_tables(report, misses)


def _sections(report: "Report") -> dict[str, dict[str, "Score"]]:
    return {
        "categories": dict(sorted(report.categories.items())),
        "casings": report.casings,
        "languages": dict(sorted(report.languages.items())),
    }


def _as_data(report: "Report") -> dict[str, object]:
    def figures(score: "Score") -> dict[str, object]:
        return {"recall": score.recall, "over_redaction": score.over_redaction, **asdict(score)}

    return {
        "total": figures(report.total),
        **{
            section: {name: figures(score) for name, score in scores.items()}
            for section, scores in _sections(report).items()
        },
        "unscored_labels": dict(report.unscored_labels),
        "misses": [miss._asdict() for miss in report.misses],
    }


def _print_tables(report: "Report", most_misses: int) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    for section, scores in _sections(report).items():
        figures = (Column(name, justify="right") for name in ("Found", "Recall", "Over-redaction"))
        table = Table(section.title(), *figures)
        for name, score in scores.items():
            table.add_row(
                Text(name),
                f"{score.found} of {score.identifiers}",
                "-" if score.recall is None else f"{score.recall:.1%}",
                "-" if score.over_redaction is None else f"{score.over_redaction:.2%}",
            )
        console.print(table)
    if report.unscored_labels:
        counts = ", ".join(f"{name} ({count})" for name, count in report.unscored_labels.items())
        console.print(Text(f"Labels outside the profile, not scored: {counts}"))
    if shown := report.misses[:most_misses]:
        caption = f"{len(shown)} of {len(report.misses)} misses"
        table = Table("Missed", "Category", Column("Where", overflow="fold"), caption=caption)
        for miss in shown:
            table.add_row(*map(Text, (repr(miss.value), miss.category, miss.origin)))
        console.print(table)
