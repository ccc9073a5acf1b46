"""The peers, their spaCy pipeline and the corpus, installed once into the user's cache folder."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nymgate-benchmarks")
PINS = Path(__file__).with_name("pins")
PIPELINE = "spacy-model-en_core_web_lg=3.8.0"


def installed(name, wanted, install):
    """A folder that `install` fills, again whenever `wanted` changes or it was interrupted."""
    folder = CACHE / name
    receipt = folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {name} into {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        receipt.write_text(wanted)
    return folder


def environment(name):
    """The virtual environment that holds pins/NAME.txt."""
    pins = PINS / f"{name}.txt"

    def install(folder):
        venv.create(folder, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        command = [*pip, "install", "--quiet", "--no-deps", "--requirement", pins]
        subprocess.run(command, check=True, stdout=sys.stderr)

    return installed(name, f"# Python {sys.version}\n{pins.read_text()}", install)


def pinned_version(name):
    lines = (PINS / f"{name}.txt").read_text().splitlines()
    return next(line.partition("==")[2] for line in lines if line.startswith(f"{name}=="))


def pipeline_site():
    """The folder from which `en_core_web_lg` can be imported."""

    def install(folder):
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba: it fetches the peers' spaCy pipeline from conda-forge.")
        create = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--prefix", folder]
        source = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *source, PIPELINE], check=True, stdout=sys.stderr)

    folder = installed("pipeline", PIPELINE, install)
    return next(folder.rglob("en_core_web_lg-*.dist-info")).parent
