"""The model-written, model-labelled text in `written/`.

Each line is a language and a text, with its values marked as in `[P:Ilse Varga]`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from training.examples import PLAIN, Example

FOLDER = Path(__file__).with_name("written")
BY_INITIAL = {"P": "PERSON", "A": "ADDRESS", "L": "LOCATION", "O": "ORGANIZATION", "M": "OTHER"}
_MARKED = re.compile(r"\[([PALO]:[^]]+)\]")


def read(path: Path) -> Iterator[tuple[str, Example]]:
    for line in path.read_text("utf-8").splitlines():
        parts = _MARKED.split(line[3:].replace("\\n", "\n").replace("\\t", "\t"))
        runs = [
            (part[2:], BY_INITIAL[part[0]]) if index % 2 else (part, PLAIN)
            for index, part in enumerate(parts)
            if part
        ]
        yield line[:2], runs
