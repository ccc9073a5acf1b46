"""Labelled text, as runs of text that each have one label, so that a value is easy to swap."""

import json
from collections.abc import Iterable
from pathlib import Path

PLAIN = "O"
# Text whose label nobody knows. It is read as context and left out of the loss.
UNSURE = "UNSURE"

Example = list[tuple[str, str]]


def from_spans(text: str, spans: Iterable[tuple[int, int, str]]) -> Example:
    """Where spans overlap, the one that starts first wins."""
    runs, position = [], 0
    for start, end, label in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            runs += [(text[position:start], PLAIN), (text[start:end], label)]
            position = end
    runs.append((text[position:], PLAIN))
    return [run for run in runs if run[0]]


def text_of(example: Example) -> str:
    return "".join(text for text, _ in example)


def read(path: Path) -> list[Example]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        from_spans(row["text"], [(s["start"], s["end"], s["type"]) for s in row["spans"]])
        for row in rows
    ]


def write(path: Path, examples: Iterable[Example], **fields: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for example in examples:
            spans, position = [], 0
            for text, label in example:
                if label != PLAIN:
                    spans.append({"start": position, "end": position + len(text), "type": label})
                position += len(text)
            print(json.dumps({"text": text_of(example), "spans": spans, **fields}), file=file)
