"""`nymgate compare`."""

import sys
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from nymgate.cli.boot import with_services
from nymgate.cli.options import AsJson
from nymgate.cli.output import print_json, wants_json
from nymgate.config.errors import ConfigError
from nymgate_middleware.errors import GatewayError

if TYPE_CHECKING:
    from nymgate.comparison.running import Outcome
    from nymgate.comparison.suite import Case
    from nymgate.services import Services

T = TypeVar("T")


def compare(
    suite: Annotated[Path, typer.Argument(help="The cases, as JSON Lines or a JSON list.")],
    a: Annotated[Path, typer.Argument(help="The configuration file to measure against.")],
    b: Annotated[Path, typer.Argument(help="The configuration file under test.")],
    model: Annotated[str, typer.Option(help="For the cases that name no model.")] = "answer",
    as_json: AsJson = False,
) -> None:
    """Run your cases against two configurations, and compare score, cost and latency."""
    from nymgate.comparison.report import Configuration, report
    from nymgate.comparison.suite import read_suite
    from nymgate.comparison.terminal import show

    cases = read_suite(suite)
    for case in cases:
        case.model = case.model or model
    # Both are checked before either spends anything.
    identify = partial(_identify, models={case.model for case in cases})
    sides = [Configuration(_booted(path, identify, detect=False), str(path)) for path in (a, b)]
    outcomes = [_booted(path, partial(_run, cases=cases, label=str(path))) for path in (a, b)]

    result = report(sides, cases, outcomes)
    if wants_json(as_json):
        print_json(result)
    else:
        show(result)
    for side, run in zip(sides, outcomes, strict=True):
        if not any(outcome.served_by for outcome in run):
            raise ConfigError(side.file, f"no case reached a model. The first: {run[0].error}")


def _booted(path: Path, work: Callable[["Services"], Awaitable[T]], *, detect: bool = True) -> T:
    from nymgate.config.load import load_settings
    from nymgate.scratch import in_scratch_store

    with tempfile.TemporaryDirectory(prefix="nymgate-compare-") as folder:
        try:
            return with_services(in_scratch_store(load_settings(path), folder), work, detect=detect)
        except ConfigError as error:
            is_about_file = error.setting in ("--config", str(path))
            raise ConfigError(str(path), error.problem if is_about_file else str(error)) from None


async def _identify(services: "Services", models: set[str]) -> str:
    """The configuration's id, if it can serve these models."""
    for model in sorted(models - {"auto"}):
        try:
            services.router.shared.resolve(model)
        except GatewayError as error:
            raise ConfigError(f"model `{model}`", f"{error} Choose another with --model.") from None
    return services.router.configuration_id


async def _run(services: "Services", cases: list["Case"], label: str) -> list["Outcome"]:
    from nymgate.comparison.running import run_cases

    quiet = not sys.stderr.isatty()
    with typer.progressbar(length=len(cases), label=label, file=sys.stderr, hidden=quiet) as bar:
        return await run_cases(services, cases, lambda: bar.update(1))
