"""Has a large model, spaCy's RoBERTa pipeline, label English prose."""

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


def _example(doc: Doc) -> Example:
    spans = [(*match.span(), UNSURE) for match in ADDRESS_LIKE.finditer(doc.text)]
    for entity in doc.ents:
        if entity.label_ in LABELS:
            value = re.sub(r"['’]s?$", "", entity.text.split("\n")[0])
            start = entity.start_char + re.match(r"(?i)\W*(the )?", value).end()
            label = UNSURE if "@" in value else LABELS[entity.label_]
            spans.append((start, entity.start_char + len(value), label))
    return examples.from_spans(doc.text, spans)


def teach(workspace: Workspace) -> None:
    sources = (
        prose.masc(workspace),
        prose.framenet(workspace),
        prose.fortunes(workspace, "en"),
        prose.jargon(workspace),
    )
    passages = [text[:600] for source in sources for text in source if text.strip()]
    model = workspace.spacy_model("en_core_web_trf")
    teacher = spacy.load(model, exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])
    for node in teacher.get_pipe("transformer").model.walk():
        for shim in node.shims:
            shim._model = torch.ao.quantization.quantize_dynamic(shim._model, {torch.nn.Linear})
    docs = teacher.pipe(sorted(passages, key=len), batch_size=16)
    examples.write(workspace / "taught/en.jsonl", map(_example, docs))
