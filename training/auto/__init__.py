"""The model-labelled turns of the `auto` classifier, and the fitting of its weights."""

from pathlib import Path


def labelled(name):
    """The (task, turn) pairs of `turns` or of `held_out`."""
    task = None
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            task = line.strip("[]")
        elif line and task:
            yield task, line.replace("\\n", "\n")
