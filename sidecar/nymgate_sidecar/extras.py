"""An operator's own spaCy pipelines and Presidio recognisers."""

import hashlib
import importlib
import inspect
import pkgutil
import re
import threading
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any, Protocol

import spacy
import tldextract.tldextract
from presidio_analyzer import EntityRecognizer, RecognizerRegistry, predefined_recognizers

from nymgate_sidecar.rules.values import is_distinctive
from nymgate_sidecar.spans import Span

# Presidio's email recogniser would otherwise fetch the list of public suffixes.
tldextract.tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

_CATEGORIES = {
    "PER": "PERSON",
    "ORG": "ORGANIZATION",
    "GPE": "LOCATION",
    "LOC": "LOCATION",
    "MONEY": "AMOUNT",
    "EMAIL_ADDRESS": "EMAIL",
    "PHONE_NUMBER": "PHONE",
    "CREDIT_CARD": "CARD",
    "IBAN_CODE": "IBAN",
    "IP_ADDRESS": "IP",
    "US_SSN": "GOVID",
}
# Presidio's own pattern recognisers default to this, though the base class is typed otherwise.
_NO_TOKENS: Any = None
_LOWEST_SCORE = 0.4
_CONTEXT_REACH = 64


class BadExtra(Exception):
    """A pipeline or recogniser that cannot be used. The message is one line."""


class Extra(Protocol):
    # Changes whenever the findings could.
    fingerprint: str

    def find(self, text: str, categories: Set[str]) -> Iterator[Span]: ...


def _category(label: str) -> str:
    return _CATEGORIES.get(label.upper(), label.upper())


def _cause(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


class SpacyPipeline:
    """The entities of an installed package, or of a pipeline saved in a folder."""

    def __init__(self, name: str) -> None:
        try:
            self._nlp = spacy.load(name)
        except Exception as error:
            raise BadExtra(
                f"cannot load the spaCy pipeline {name!r}: install its package beside Nymgate "
                f"or give its folder ({_cause(error)})"
            ) from error
        files = sorted(path for path in Path(name).rglob("*") if path.is_file())
        self.fingerprint = fingerprint_files(files) + f"{name} {self._nlp.meta['version']}"
        self._lock = threading.Lock()

    def find(self, text: str, categories: Set[str]) -> Iterator[Span]:
        # A memory zone forgets the text's words, and holds one text at a time.
        with self._lock, self._nlp.memory_zone():
            entities = [(e.start_char, e.end_char, e.label_) for e in self._nlp(text).ents]
        for start, end, label in entities:
            if _category(label) in categories:
                yield Span(start, end, _category(label), is_distinctive(text[start:end]))


class PresidioRecognizers:
    """One of Presidio's classes by name, a `module:name` of your own, or a YAML file of them."""

    def __init__(self, name: str) -> None:
        try:
            self._recognizers, source = _load_recognizers(name)
            for recognizer in self._recognizers:
                recognizer.analyze("A first text.", recognizer.supported_entities, _NO_TOKENS)
        except Exception as error:
            raise BadExtra(
                f"cannot load the recogniser {name!r}: give the name of a Presidio pattern "
                f"recogniser, module:name or a YAML file ({_cause(error)})"
            ) from error
        self.fingerprint = fingerprint_files([source]) + name

    def find(self, text: str, categories: Set[str]) -> Iterator[Span]:
        for recognizer in self._recognizers:
            wanted = [e for e in recognizer.supported_entities if _category(e) in categories]
            for result in recognizer.analyze(text, wanted, _NO_TOKENS) if wanted else ():
                start, end = result.start, result.end
                before = text[max(0, start - _CONTEXT_REACH) : start].lower()
                in_context = any(word.lower() in before for word in recognizer.context or ())
                if start < end and (result.score >= _LOWEST_SCORE or in_context):
                    distinctive = is_distinctive(text[start:end])
                    yield Span(start, end, _category(result.entity_type), distinctive)


def _load_recognizers(name: str) -> tuple[list[EntityRecognizer], Path]:
    """The recognisers, and the file that defines them."""
    if name.endswith((".yaml", ".yml")):
        registry = RecognizerRegistry()
        registry.add_recognizers_from_yaml(name)
        return list(registry.recognizers), Path(name)
    target = pkgutil.resolve_name(name) if ":" in name else getattr(predefined_recognizers, name)
    # Presidio's other recognisers download a model or call a service.
    if ":" not in name and not re.search(r"\.(generic|country_specific)\.", target.__module__):
        raise TypeError("it needs a model or a remote service")
    recognizer = target() if callable(target) else target
    if not isinstance(recognizer, EntityRecognizer):
        raise TypeError("it is not an EntityRecognizer")
    module = importlib.import_module(name.partition(":")[0] if ":" in name else target.__module__)
    return [recognizer], Path(inspect.getfile(module))


def fingerprint_files(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest()
