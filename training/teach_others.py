"""Labels prose in the other six languages where a small teacher and the lexicon agree.

Neither is good enough alone. Where they differ, the word is left unsure.
"""

import random

import spacy
from spacy.tokens import Doc, Span, Token

from nymgate_sidecar.model.lexicon import Lexicon
from training import examples, prose
from training.examples import UNSURE, Example
from training.workspace import Workspace

HANDBOOKS = {
    "de": "de-DE",
    "fr": "fr-FR",
    "es": "es-ES",
    "it": "it-IT",
    "pt": "pt-BR",
    "nl": "nl-NL",
}
TITLES = (
    "herr herrn frau kollege kollegin kommissar kommissarin präsident präsidentin dr prof m mme "
    "monsieur madame président présidente commissaire sr sra señor señora presidente presidenta "
    "comisario comisaria signor signora onorevole on commissario senhor senhora deputado deputada "
    "comissário comissária heer mevrouw mijnheer voorzitter commissaris collega"
).split()
LIKELY = 9  # a trait's level for a probability of about a third
PASSAGES = 4000


def _is_title(token: Token) -> bool:
    return token.lower_.rstrip(".") in TITLES


def _agreed(entity: Span, lexicon: Lexicon) -> tuple[int, int, str] | None:
    while len(entity) and _is_title(entity[0]):
        entity = entity[1:]
    words = [lexicon.traits(token.text) for token in entity if token.text[0].isupper()]
    if not words or any(token.is_space for token in entity):
        return None
    label = entity.doc[entity.start].ent_type_
    names = [word["other_person"] >= LIKELY or not word["other_frequency"] for word in words]
    if label == "PER" and all(names) and entity[0].is_title and entity[-1].is_title:
        return entity.start_char, entity.end_char, "PERSON"
    if label == "LOC" and all(word["other_place"] >= LIKELY for word in words):
        return entity.start_char, entity.end_char, "LOCATION"
    if label == "ORG" and not any(names):
        return entity.start_char, entity.end_char, "ORGANIZATION"
    return None


def _may_be_name(token: Token, lexicon: Lexicon, language: str) -> bool:
    if not token.text[0].isupper() or _is_title(token):
        return False
    traits = lexicon.traits(token.text.split("-")[-1])
    if token.i and _is_title(token.nbor(-1)):
        return True
    if token.is_sent_start and traits["everyday"] >= 11:
        return False
    if traits["other_frequency"]:
        return max(traits["other_person"], traits["other_place"]) >= LIKELY - 1
    return language != "de" or token.ent_type_ != ""


def _example(doc: Doc, lexicon: Lexicon, language: str) -> Example:
    spans = [span for entity in doc.ents if (span := _agreed(entity, lexicon))]
    spans += [
        (token.idx, token.idx + len(token), UNSURE)
        for token in doc
        if _may_be_name(token, lexicon, language)
    ]
    return examples.from_spans(doc.text, spans)


def teach(workspace: Workspace) -> None:
    rng = random.Random(0)
    lexicon = Lexicon(workspace / "model")
    for language, locale in HANDBOOKS.items():
        model = "de_core_news_md" if language == "de" else "xx_ent_wiki_sm"
        teacher = spacy.load(workspace.spacy_model(model), enable=["ner"])
        teacher.add_pipe("sentencizer")
        passages = []
        for source, count in (
            (prose.europarl(workspace, language), PASSAGES),
            (prose.fortunes(workspace, language), PASSAGES * (2 if language == "de" else 1)),
            (prose.handbook(workspace, locale), PASSAGES // 5),
        ):
            texts = list(source)
            passages += rng.sample(texts, min(count, len(texts)))
        labelled = (_example(doc, lexicon, language) for doc in teacher.pipe(passages))
        examples.write(workspace / f"taught/{language}.jsonl", labelled)
