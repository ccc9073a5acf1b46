"""Sets a validation part of the labelled data aside, and adds sets that only validate."""

import itertools
import re
import zlib
from pathlib import Path

from training import examples
from training.examples import PLAIN, Example
from training.workspace import Workspace

SOURCES = {"synth": "en", "wnut17": "en", "uner_en_ewt": "en", "uner_de_pud": "de"}
BY_INITIAL = {"P": "PERSON", "A": "ADDRESS", "L": "LOCATION", "O": "ORGANIZATION", "M": "OTHER"}
NEWS_SENTENCES = 600
# The file is WNUT17's train part followed by its dev part. Only the dev part was collected as the
# test part was, from comments with rare names, so validation is drawn from there.
WNUT_TRAIN_LINES = 3394


def _held_out(source: str, line: int, example: Example) -> bool:
    if source == "synth":
        template = "".join(text for text, label in example if label == PLAIN)
        return zlib.crc32("".join(template.lower().split()).encode()) % 4 == 0
    if source == "wnut17":
        return line >= WNUT_TRAIN_LINES and line // 50 % 2 == 0
    # Neighbouring texts are parts of one document and share names, so they stay together.
    return line // 8 % 3 == 0


def _write_prompts(workspace: Workspace) -> None:
    """Each line is a language and a prompt, with its values marked as in `[P:Ilse Varga]`."""
    lines = Path(__file__).with_name("validation_prompts.txt").read_text("utf-8").splitlines()
    for language, group in itertools.groupby(lines, key=lambda line: line[:2]):
        prompts = []
        for line in group:
            parts = re.split(r"\[([PALO]:[^]]*)\]", line[3:].replace("\\n", "\n"))
            prompts.append(
                [
                    (part[2:], BY_INITIAL[part[0]]) if index % 2 else (part, PLAIN)
                    for index, part in enumerate(parts)
                ]
            )
        examples.write(
            workspace / f"validation/prompts_{language}.jsonl", prompts, language=language
        )


def _news_sentence(block: str) -> Example:
    runs: Example = []
    for word, *_, tag in map(str.split, block.splitlines()):
        if tag.startswith("I") and runs:
            runs[-1] = f"{runs[-1][0]} {word}", runs[-1][1]
        else:
            runs += [(" ", PLAIN), (word, PLAIN if tag == "O" else BY_INITIAL[tag[2]])]
    return runs[1:]


def _write_news(workspace: Workspace) -> None:
    """CoNLL-2002's newspaper text may be used for research only, so it is never trained on."""
    for language, name in (("es", "esp.testb"), ("nl", "ned.testb")):
        blocks = (workspace.corpus("conll2002") / name).read_text("utf-8").strip().split("\n\n")
        sentences = map(_news_sentence, blocks[:: len(blocks) // NEWS_SENTENCES])
        examples.write(
            workspace / f"validation/conll_{language}.jsonl", sentences, language=language
        )


def split(workspace: Workspace, labelled: Path) -> None:
    for source, language in SOURCES.items():
        parts: dict[str, list[Example]] = {"train": [], "validation": []}
        for line, example in enumerate(examples.read(labelled / f"{source}.jsonl")):
            parts["validation" if _held_out(source, line, example) else "train"].append(example)
        for name, part in parts.items():
            examples.write(workspace / f"{name}/{source}.jsonl", part, language=language)
    _write_prompts(workspace)
    _write_news(workspace)
