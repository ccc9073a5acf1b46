"""Runs the benchmarks, and rewrites their figures and the chart on the performance page."""

import argparse
import datetime
import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import chart, page

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/performance.md"
CHARTED = ("overhead", "redaction")
ONLY_WHEN_NAMED = ("soak",)


def circumstances():
    """Stated with each section, since sections can be rerun one at a time."""
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    machine = f"{processor}, {len(os.sched_getaffinity(0))} of its cores"
    software = f"Python {platform.python_version()}, Nymgate {version('nymgate')}"
    return f"{datetime.date.today()}; {machine}; {software}"


def measure(name):
    """The section's new text, or None if its benchmark failed."""
    module = f"benchmarks.{name}"
    command = [sys.executable, "-m", module]
    # On Ctrl-C, subprocess.run would kill the benchmark before it had stopped its servers.
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as run:
        tables = run.stdout.read()
    print(tables, flush=True)
    if run.returncode:
        return None
    return f"{tables.strip()}\n\n<sub>`python -m {module}`; {circumstances()}</sub>"


def publish(path, name, figures):
    text = page.rewritten(path.read_text(), name, figures)
    path.write_text(text)
    rows = [row for charted in CHARTED for row in page.table_rows(page.read(text, charted))]
    path.with_suffix(".svg").write_text(chart.draw(rows))


def main():
    known = page.sections(PAGE.read_text())
    usual = [name for name in known if name not in ONLY_WHEN_NAMED]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"of {', '.join(known)}; by default all but {', '.join(ONLY_WHEN_NAMED)}"
    parser.add_argument("names", nargs="*", default=usual, metavar="SECTION", help=choices)
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no section {unknown[0]}: choose from {', '.join(known)}")

    failed = []
    for name in names:
        began = time.monotonic()
        print(f"== {name}", file=sys.stderr)
        if figures := measure(name):
            publish(PAGE, name, figures)
        else:
            failed.append(name)
        print(f"== {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"These failed, and keep their old figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
