"""Runs the targets under atheris, each in a process of its own: `python -m fuzz [TARGET ...]`."""

import argparse
import importlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import atheris

from fuzz import TARGETS
from fuzz.choices import Choices


def run(target, seconds, folder):
    corpus = folder / target
    corpus.mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["nymgate_middleware", "nymgate"]):
        check = importlib.import_module(f"fuzz.{target}").check
    options = [
        f"-max_total_time={seconds}",
        f"-artifact_prefix={corpus}/",
        *("-max_len=512", "-len_control=0", "-timeout=20", "-verbosity=0", "-print_final_stats=1"),
    ]
    atheris.Setup([target, os.fspath(corpus), *options], lambda data: check(Choices(data)))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=120, help="for each target")
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(tempfile.gettempdir(), "nymgate-fuzz"),
        help="keeps the corpus and each failing input, which a later run tries again",
    )
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {', '.join(unknown)}")

    failed = []
    for target in options.targets:
        print(f"Fuzzing {target} for {options.seconds} s", file=sys.stderr)
        # libFuzzer ends its process, whatever the outcome.
        child = multiprocessing.Process(target=run, args=(target, options.seconds, options.folder))
        child.start()
        child.join()
        if child.exitcode:
            failed.append(target)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
