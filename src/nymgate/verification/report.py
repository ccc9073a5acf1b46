"""What the checks add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table

from nymgate.config.settings import Settings
from nymgate.verification.checks import Check
from nymgate.verification.places import PROMPT
from nymgate.verification.recorder import real_providers
from nymgate_middleware.redaction.policy import PROFILES, Policy

_PROBLEMS_SHOWN = 20
# Enough for a row to stay on one line in a log.
_LOG_WIDTH = 140


class Report(msgspec.Struct):
    passed: bool
    verdict: str
    # What the configuration leaves out, and what could not be tried.
    notes: list[str]
    problems: list[str]
    checks: list[Check]


def report(settings: Settings, policy: Policy, checks: list[Check]) -> Report:
    problems = [problem for check in checks if (problem := _problem(check))]
    leaks = sum(check.result == "leaked" for check in checks)
    if leaks and not policy.active:
        off = settings.redaction.profile == "off"
        cause = 'profile = "off"' if off else "categories = []"
        verdict = (
            f"LEAK: redaction is switched off by `{cause}` in [redaction], so providers receive "
            "everything as written. Remove that, or mark the providers that are yours `trusted`."
        )
    elif leaks:
        verdict = f"LEAK: a marked value reached a provider in {leaks} of {len(checks)} checks."
    elif problems:
        verdict = f"FAILED: nothing leaked, but {len(problems)} of {len(checks)} checks went wrong."
    else:
        verdict = f"Passed: no marked value reached an untrusted provider in {len(checks)} checks."
    return Report(not problems, verdict, list(_notes(settings, policy)), problems, checks)


def show(result: Report) -> None:
    console = Console(markup=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    routes, values = defaultdict(list), defaultdict(list)
    for check in result.checks:
        routes[check.provider, check.route].append(check)
        if check.place == PROMPT:
            values[check.values[0]].append(check)

    table = Table("Provider", "Route", "Checks", "Restored", "Streamed", box=box.SIMPLE_HEAD)
    for (provider, route), checks in routes.items():
        sent_to = next((check.sent_to for check in checks if check.sent_to), route)
        shown = route if sent_to == route else f"{route} as {sent_to.removeprefix('/v1/')}"
        table.add_row(provider, shown, *_cells(checks))
    console.print(table, soft_wrap=False)
    table = Table("Value", "Checks", "Restored", "Streamed", box=box.SIMPLE_HEAD)
    for label, checks in values.items():
        table.add_row(label, *_cells(checks))
    console.print(table, soft_wrap=False)

    for line in (*result.notes, *result.problems[:_PROBLEMS_SHOWN]):
        console.print(line)
    if len(result.problems) > _PROBLEMS_SHOWN:
        console.print(f"... and {len(result.problems) - _PROBLEMS_SHOWN} more: see --json.")
    console.print(f"\n{result.verdict}", style="green" if result.passed else "bold red")


def _cells(checks: Sequence[Check]) -> Iterator[str]:
    results = Counter(check.result.replace("leaked", "LEAKED") for check in checks)
    yield ", ".join(f"{count} {result}" for result, count in results.most_common())
    for streamed in (False, True):
        tried = [c.restored for c in checks if c.streamed == streamed and c.restored is not None]
        yield f"{sum(tried)} of {len(tried)}" if tried else "-"


def _problem(check: Check) -> str | None:
    where = f"{check.provider} {check.route}, {check.place}{', streamed' if check.streamed else ''}"
    if check.result == "leaked":
        return f"Leaked at {where}: {', '.join(check.arrived)}"
    if check.result == "failed":
        return f"Failed at {where}: {check.error}"
    return f"Not restored at {where}: {check.values[0]}" if check.restored is False else None


def _notes(settings: Settings, policy: Policy) -> Iterator[str]:
    providers = real_providers(settings)
    if not providers:
        yield "No provider is configured, so one of kind `openai` and one of `anthropic` stood in."
    for name, provider in providers.items():
        if provider.trusted:
            yield f"The provider `{name}` is trusted: calls to it alone are not redacted."
    if policy.allow_media:
        yield "`allow_media` is on: images, audio and binary files leave unread."
    if policy.active and (left_out := PROFILES["strict"] - policy.categories):
        yield f"This policy does not look for {', '.join(sorted(left_out))}."
    if untried := sorted({*settings.redaction.patterns, *settings.redaction.extra_categories}):
        yield f"Only a --value of yours tries the patterns or recognisers for {', '.join(untried)}."
