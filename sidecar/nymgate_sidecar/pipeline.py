"""The spaCy pipeline that reads one normalised text: rules, then the tagger, then any extras."""

import re
import threading
from collections.abc import Iterator, Sequence, Set

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from nymgate_sidecar import rules
from nymgate_sidecar.extras import Extra
from nymgate_sidecar.rules.values import is_distinctive
from nymgate_sidecar.spans import RULE_CATEGORIES, TAGGER_CATEGORIES, Span
from nymgate_sidecar.tagger import Tagger

_PSEUDONYM = re.compile(r"(?<![A-Za-z0-9_])([A-Z][A-Z0-9_]{1,40})_[a-z0-9]{8}(?![A-Za-z0-9])")
_BLOB = re.compile(r"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{200,}")
_TRIMMED = re.compile(r"\w(?:.*\w)?")
_LINE_NUMBER = re.compile(r"^ *\d{1,7}(?:[\t→]|:(?!\d\d))", re.MULTILINE)
_LONG_SECRET = 200


@Language.component("nymgate_rules")
def _apply_rules(doc: Doc) -> Doc:
    text, categories = doc.text, doc.user_data["categories"]
    doc.user_data["spans"] += rules.find(text, categories)
    return doc


@Language.component("nymgate_tagger")
def _apply_tagger(doc: Doc, tagger: Tagger | None = None) -> Doc:
    text, spans = doc.text, doc.user_data["spans"]
    categories = doc.user_data["categories"].intersection(TAGGER_CATEGORIES)
    if tagger and categories:
        text = _blanked(_LINE_NUMBER, _without_blobs(text, spans))
        found = tagger.tag(text, categories, [span for span in spans if span.category == "EMAIL"])
        spans += _without_pseudonyms(text, list(_by_line(text, found)))
    return doc


@Language.component("nymgate_extras")
def _apply_extras(doc: Doc, extras: Sequence[Extra] = ()) -> Doc:
    for extra in extras:
        found = list(extra.find(doc.text, doc.user_data["categories"]))
        doc.user_data["spans"] += _without_pseudonyms(doc.text, found)
    return doc


class _ThreadVocab(threading.local):
    """A memory zone belongs to a vocabulary and holds one text at a time."""

    def __init__(self) -> None:
        self.vocab = Vocab()


class Pipeline:
    def __init__(self, tagger: Tagger, extras: Sequence[Extra]) -> None:
        self._nlp = spacy.blank("xx")
        for component in ("nymgate_rules", "nymgate_tagger", "nymgate_extras"):
            self._nlp.add_pipe(component)
        self._settings: dict[str, dict[str, object]] = {
            "nymgate_tagger": {"tagger": tagger},
            "nymgate_extras": {"extras": extras},
        }
        self._thread = _ThreadVocab()

    def __call__(self, text: str, categories: frozenset[str]) -> list[Span]:
        if not text:
            return []
        spans: list[Span] = []
        vocab = self._thread.vocab
        with vocab.memory_zone():
            # One token: each component cuts the text in its own way, and spaCy's tokenizer
            # would cost more than all the rules together.
            doc = Doc(vocab, words=[text], spaces=[False])
            doc.user_data.update(categories=categories, spans=spans)
            self._nlp(doc, component_cfg=self._settings)
        return spans


def outside_pseudonyms(text: str, spans: list[Span], categories: Set[str]) -> list[Span]:
    """Only a category's name makes a pseudonym: the password ADMIN_hunter22 has the same shape."""
    known = {*categories, *RULE_CATEGORIES, *TAGGER_CATEGORIES}
    for match in _PSEUDONYM.finditer(text) if spans else ():
        if match[1] in known:
            spans = [span for span in spans if span.start < match.start() or span.end > match.end()]
    return spans


def _without_blobs(text: str, spans: list[Span]) -> str:
    """Blank out keys and base 64, which hold no names and are the dearest text to tag."""
    if len(text) < _LONG_SECRET:
        return text
    for start, end, *_ in spans:
        if end - start >= _LONG_SECRET:
            text = text[:start] + " " * (end - start) + text[end:]
    return _blanked(_BLOB, text)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _by_line(text: str, spans: list[Span]) -> Iterator[Span]:
    """No span takes in a line's prefix, or a model would write that back into the file."""
    for span in spans:
        if "\n" not in text[span.start : span.end]:
            yield span
            continue
        for line in _TRIMMED.finditer(text, span.start, span.end):
            yield Span(*line.span(), span.category, span.distinctive and is_distinctive(line[0]))


def _without_pseudonyms(text: str, spans: list[Span]) -> Iterator[Span]:
    pseudonyms = [match.span() for match in _PSEUDONYM.finditer(text)] if spans else []
    for span in spans:
        inside = [
            (start, end) for start, end in pseudonyms if start < span.end and end > span.start
        ]
        if not inside:
            yield span
            continue
        starts = [span.start, *(end for _, end in inside)]
        ends = [*(start for start, _ in inside), span.end]
        for start, end in zip(starts, ends, strict=True):
            if rest := _TRIMMED.search(text, start, end):
                yield Span(*rest.span(), span.category, distinctive=False)
