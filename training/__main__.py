"""Trains the detector's model. Run `training/fetch.sh WORK` first.

LABELLED holds four JSON Lines files of {"text", "spans": [{"start", "end", "type"}]}:

  synth.jsonl        github.com/microsoft/presidio-research, data/synth_dataset_v2.json
  wnut17.jsonl       github.com/leondz/emerging_entities_17, train and then dev
  uner_en_ewt.jsonl  github.com/UniversalNER/UNER_English-EWT, dev
  uner_de_pud.jsonl  github.com/UniversalNER/UNER_German-PUD

The types that count are PERSON, ADDRESS, LOCATION and ORGANIZATION. The result is WORK/model, whose
files belong in sidecar/nymgate_sidecar/model, and WORK/validation, for benchmarks.detector.
"""

import argparse
from pathlib import Path

from training import export, fit, source_code, split, teach_english, teach_others
from training.build_lexicon import build_lexicon
from training.build_vocabulary import build_vocabulary
from training.workspace import Workspace

SCOUT_STEPS, SKIMMER_STEPS, READER_STEPS = 1600, 18_000, 4700


def main() -> None:
    steps = {
        "split": lambda workspace: split.split(workspace, arguments.labelled),
        "lexicon": build_lexicon,
        "vocabulary": build_vocabulary,
        "teach-english": teach_english.teach,
        "teach-others": teach_others.teach,
        "code": source_code.collect,
        "scout": lambda workspace: fit.fit_skimmer(workspace, "scout", SCOUT_STEPS, seed=0),
        "skimmer": lambda workspace: fit.fit_skimmer(workspace, "skimmer", SKIMMER_STEPS, seed=1),
        "reader": lambda workspace: fit.fit_reader(workspace, READER_STEPS, seed=2),
        "export": export.export,
    }
    parser = argparse.ArgumentParser(
        "python -m training", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("labelled", type=Path, metavar="LABELLED")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps, help="default: all")
    arguments = parser.parse_args()
    for name in arguments.steps:
        print(name, flush=True)
        steps[name](Workspace(arguments.work))


if __name__ == "__main__":
    main()
