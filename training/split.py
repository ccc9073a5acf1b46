"""Sets a validation part of the labelled data aside, and adds sets that only validate."""

import zlib
from collections import defaultdict
from pathlib import Path

from training import examples, written
from training.examples import PLAIN, Example
from training.workspace import Workspace

SOURCES = {"synth": "en", "wnut17": "en", "uner_en_ewt": "en", "uner_de_pud": "de"}
# In percent, of the other languages and of English.
INVENTED_HELD_OUT = 25, 5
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


def _write_invented(workspace: Workspace) -> None:
    parts: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)
    for path in sorted(written.FOLDER.glob("*.txt")):
        for language, example in written.read(path):
            luck = zlib.crc32(examples.text_of(example).encode()) % 100
            held_out = luck < INVENTED_HELD_OUT[language == "en"]
            parts["validation" if held_out else "train", language].append(example)
    for language, example in written.read(Path(__file__).with_name("validation_prompts.txt")):
        parts["validation", language].append(example)
    for (name, language), part in parts.items():
        examples.write(workspace / f"{name}/invented_{language}.jsonl", part, language=language)


def _news_sentence(block: str) -> Example:
    runs: Example = []
    for word, *_, tag in map(str.split, block.splitlines()):
        if tag.startswith("I") and runs:
            runs[-1] = f"{runs[-1][0]} {word}", runs[-1][1]
        else:
            runs += [(" ", PLAIN), (word, PLAIN if tag == "O" else written.BY_INITIAL[tag[2]])]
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
    _write_invented(workspace)
    _write_news(workspace)
