"""Accuracy and speed of the `auto` classifier: `python -m benchmarks.tasks`."""

import time
from statistics import median

from benchmarks.harness.measuring import print_table
from nymgate_middleware.routing.tasks import TASKS, classify
from training.auto import labelled


def microseconds(text, repeats=50):
    began = time.process_time()
    for _ in range(repeats):
        classify(text)
    return (time.process_time() - began) / repeats * 1e6


def share(hits):
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}" if hits else "none"


def main():
    turns = list(labelled("held_out"))
    results = [(task, classify(turn)) for task, turn in turns]
    rows = [
        (
            name,
            share([given == name for task, given in results if task == name]),
            share([task == name for task, given in results if given == name]),
        )
        for name in TASKS
    ]
    rows.append(("all", share([task == given for task, given in results]), ""))
    print_table("Held-out turns, model-labelled", ("Task", "Recall", "Precision"), rows)

    times = [microseconds(turn) for _, turn in turns]
    prose = " ".join(turn for _, turn in turns)
    rows = [("Held-out turns, median", f"{median(times):,.0f}")]
    for name, text in (("prose", prose), ("Chinese", "请总结一下这篇文章"), ("letters", "a ")):
        for size in (1_000, 10_000_000):
            turn = (text * (size // len(text) + 1))[:size]
            rows.append((f"{size:,} characters of {name}", f"{microseconds(turn):,.0f}"))
    print_table("CPU per turn", ("Turn", "µs"), rows)


if __name__ == "__main__":
    main()
