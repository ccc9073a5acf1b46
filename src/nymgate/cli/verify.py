"""`nymgate verify`."""

import tempfile
from functools import partial
from typing import Annotated

import typer

from nymgate.cli.boot import with_services
from nymgate.cli.options import Config
from nymgate.cli.output import print_json
from nymgate.config.errors import ConfigError


def verify(
    config: Config = None,
    value: Annotated[
        list[str] | None, typer.Option(help="A value of your own that must not leave. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every check, as JSON.")] = False,
) -> None:
    """Send marked values through your configuration to a recorder, and fail if one arrives."""
    from nymgate.config.load import load_settings
    from nymgate.config.policy import denied_terms, load_policy
    from nymgate.scratch import in_scratch_store
    from nymgate.verification.checks import run_checks
    from nymgate.verification.marks import marks_for
    from nymgate.verification.recorder import recording
    from nymgate.verification.report import report, show

    settings = load_settings(config)
    policy = load_policy(settings.redaction)
    marks = marks_for(policy, denied_terms(settings.redaction), value or [])
    if not marks:
        raise ConfigError("--value", "is needed: there is no sample for what this policy masks.")

    with tempfile.TemporaryDirectory(prefix="nymgate-verify-") as folder, recording() as recorder:
        isolated = recorder.in_place_of_providers(in_scratch_store(settings, folder))
        checks = with_services(isolated, partial(run_checks, recorder=recorder, marks=marks))

    result = report(settings, policy, checks)
    if as_json:
        print_json(result)
    else:
        show(result)
    raise typer.Exit(0 if result.passed else 1)
