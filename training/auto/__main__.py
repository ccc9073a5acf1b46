"""Fits the `auto` classifier's word weights to turns.txt: `python -m training.auto`.

Each word is described by its own identity and by its all-MiniLM-L6-v2 vector, so that a word which
no turn holds takes weights from those near it in meaning. Ridge regression is linear, and so folds
into one row of weights a word: the gateway needs neither the vectors nor the model.
"""

import msgspec
import numpy as np

from nymgate_middleware.routing.tasks.classifier import TASKS, WEIGHT_STEP, WEIGHTS_FILE
from nymgate_middleware.routing.tasks.reading import read
from tests.support import minilm
from training.auto import labelled

# MiniLM's vocabulary is in order of frequency, after some 2,000 symbols.
COMMON_PIECES = 16_000
# These two were chosen by leave-one-out accuracy.
RIDGE = 2
CUE_POINTS_A_UNIT = 16


def main():
    tasks, turns = zip(*labelled("turns"), strict=True)
    features = [read(turn).features() for turn in turns]
    seen = {name for found in features for name in found}
    common = {word for word in minilm.vocabulary()[:COMMON_PIECES] if is_plain(word)}
    names = sorted(seen | common)

    meanings = minilm.embed(names)
    meanings -= meanings[[name in seen for name in names]].mean(axis=0)
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)
    meanings[[name.isupper() for name in names]] = 0

    column = {name: index for index, name in enumerate(names)}
    presence = np.zeros((len(turns), len(names)), np.float32)
    for row, found in zip(presence, features, strict=True):
        row[[column[name] for name in found]] = list(found.values())
    meant = presence @ meanings
    targets = np.array([[task == name for name in TASKS] for task in tasks]) - 1 / len(TASKS)
    kernel = presence @ presence.T + meant @ meant.T
    dual = np.linalg.solve(kernel + RIDGE * np.eye(len(turns)), targets)
    weights = presence.T @ dual + meanings @ (meant.T @ dual)

    # The same offset for every task changes no decision.
    steps = np.clip(np.round(weights * CUE_POINTS_A_UNIT / WEIGHT_STEP) + 128, 0, 255)
    rows = {name: row.tobytes() for name, row in zip(names, steps.astype(np.uint8), strict=True)}
    WEIGHTS_FILE.write_bytes(msgspec.msgpack.encode(rows))
    print(f"Wrote weights for {len(rows):,} words, from {len(turns):,} turns.")


def is_plain(word):
    return word.isascii() and word.isalpha() and word.islower()


if __name__ == "__main__":
    main()
