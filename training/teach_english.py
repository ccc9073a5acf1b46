"""Has a large model, spaCy's RoBERTa pipeline, label English prose."""

import random
import re

import spacy
import torch
from spacy.tokens import Doc

from training import examples, prose
from training.examples import UNSURE, Example
from training.workspace import Workspace

LABELS = {
    "PERSON": "PERSON",
    "GPE": "LOCATION",
    "LOC": "LOCATION",
    "ORG": "ORGANIZATION",
    "FAC": UNSURE,
}
# The teacher knows no addresses, so what looks like one must not be learnt as plain text.
ADDRESS_LIKE = re.compile(
    r"\d+ [\w. ]{2,30}\b(?i:street|st|avenue|ave|road|rd|blvd|drive|dr|lane|way)\b.{0,50}"
    r"|(?i:box|suite) \d+.{0,50}|\b[A-Z]\w+,? \d{5}\b"
)
INNER_CAPITAL = re.compile(r"[a-z,-] [A-Z][a-z]|\n")
FORTUNES = 4000


def _example(doc: Doc) -> Example:
    spans = [(*match.span(), UNSURE) for match in ADDRESS_LIKE.finditer(doc.text)]
    for entity in doc.ents:
        if entity.label_ in LABELS:
            value = re.sub(r"['’]s?$", "", entity.text.split("\n")[0])
            start = entity.start_char + (4 if value.lower().startswith("the ") else 0)
            label = UNSURE if "@" in value else LABELS[entity.label_]
            spans.append((start, entity.start_char + len(value), label))
    return examples.from_spans(doc.text, spans)


def teach(workspace: Workspace) -> None:
    """The teacher is slow, so it reads only the passages that are likely to hold a name."""
    fortunes = list(filter(INNER_CAPITAL.search, prose.fortunes(workspace, "en")))
    passages = [text[:600] for text in prose.masc(workspace) if INNER_CAPITAL.search(text)]
    passages += random.Random(0).sample(fortunes, FORTUNES)
    model = workspace.spacy_model("en_core_web_trf")
    teacher = spacy.load(model, exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])
    for node in teacher.get_pipe("transformer").model.walk():
        for shim in node.shims:
            shim._model = torch.ao.quantization.quantize_dynamic(shim._model, {torch.nn.Linear})
    docs = teacher.pipe(sorted(passages, key=len), batch_size=16)
    examples.write(workspace / "taught/en.jsonl", map(_example, docs))
