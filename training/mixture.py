"""Draws training examples from all sources, each varied afresh, and encodes them."""

import random
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nymgate_sidecar.model import LABELS
from nymgate_sidecar.model.encoder import Encoder
from nymgate_sidecar.model.lexicon import Lexicon
from training import examples, other_languages, records, sentences
from training.examples import PLAIN, UNSURE, Example
from training.people import LOCALES, WordLists
from training.rare_words import RareWords
from training.split import WNUT_TRAIN_LINES
from training.values import Values
from training.variation import plant_value, swap_products, swap_values, vary_surface
from training.workspace import Workspace

IGNORED = -100
# How much of a source has its case and spelling varied, if not all of it.
VARIED_SHARE = {"code": 0.3, "machine": 0.3, "identifier": 0.3, "foreign-names": 0}
OTHER_LANGUAGES = [language for language in LOCALES if language != "en"]


class Sample(NamedTuple):
    source: str
    rows: np.ndarray
    labels: np.ndarray


def _whole_addresses(example: Example) -> Example:
    """The synthetic source labels a town apart from its street; we want one address."""
    joined: Example = []
    for text, label in example:
        follows = len(joined) > 1 and joined[-2][1] == "ADDRESS" and not joined[-1][0].strip(" ,\n")
        if follows and label in ("ADDRESS", "LOCATION"):
            gap, street = joined.pop()[0], joined.pop()[0]
            text, label = street + gap + text, "ADDRESS"
        joined.append((text, label))
    return joined


def _lines(example: Example) -> list[Example]:
    """Cuts a long text after every second line."""
    parts: list[Example] = [[]]
    breaks = 0
    for text, label in example:
        for piece in re.split(r"(?<=\n)", text) if label == PLAIN else [text]:
            parts[-1].append((piece, label))
            breaks += piece.endswith("\n")
            if piece.endswith("\n") and breaks % 2 == 0:
                parts.append([])
    return [part for part in parts if examples.text_of(part).strip()]


def _has_person(example: Example) -> bool:
    return any(label == "PERSON" for _, label in example)


class Mixture:
    def __init__(self, workspace: Workspace, seed: int) -> None:
        self.rng = random.Random(seed)
        self._values = Values(self.rng, WordLists(workspace))
        self.encoder = Encoder(workspace / "model", Lexicon(workspace / "model"))
        self._taught = {p.stem: examples.read(p) for p in (workspace / "taught").glob("*.jsonl")}
        gold = {p.stem: examples.read(p) for p in (workspace / "train").glob("*.jsonl")}
        self._rare_words = {
            language: RareWords(
                self._taught[language] + gold[f"invented_{language}"], language, self.rng
            )
            for language in LOCALES
        }
        web = [part for text in gold["uner_en_ewt"] for part in _lines(text)]
        german = [part for text in gold["uner_de_pud"] for part in _lines(text)]
        self._sources: dict[str, tuple[float, Callable[[], Example]]] = {
            "social": (8, self._real(gold["wnut17"], "en")),
            "comments": (2, self._real(gold["wnut17"][WNUT_TRAIN_LINES:], "en")),
            "web": (3.5, self._real(web, "en")),
            "german": (2.5, self._real(german, "de")),
            "synth": (3, self._real(list(map(_whole_addresses, gold["synth"])), "en")),
            "taught-en": (28, self._real(self._taught["en"], "en")),
            "invented-en": (24, self._paired(self._real(gold["invented_en"], "en"))),
            "templates-en": (9, partial(self._prompt, "en")),
            "edges": (6, partial(sentences.sentence, self._values, "edges")),
            "machine": (5, partial(self._prompt, "machine")),
            "code": (11, partial(self.rng.choice, self._taught["code"])),
            "foreign": (8, partial(self.rng.choice, self._taught["foreign"])),
            "foreign-names": (5, self._foreign_name),
            "record": (3, partial(self._structured, records.record)),
            "table": (2, partial(self._structured, records.table)),
            "identifier": (5, self._identifier),
            "alone": (7, partial(self._structured, records.alone)),
        }
        for language in OTHER_LANGUAGES:
            weight = 11 if language == "de" else 3.2
            self._sources[f"taught-{language}"] = (
                weight,
                self._real(self._taught[language], language),
            )
            invented = self._real(gold[f"invented_{language}"], language)
            self._sources[f"invented-{language}"] = 1.2, self._paired(invented)
            self._sources[f"templates-{language}"] = 1.2, partial(self._prompt, language)

    def _real(self, texts: list[Example], language: str) -> Callable[[], Example]:
        with_people = list(filter(_has_person, texts))

        def draw() -> Example:
            example = self.rng.choice(with_people if self.rng.random() < 0.3 else texts)
            example = swap_values(example, self._values, language, self.rng.choice((0, 0.9)))
            if self.rng.random() < (0.1 if language == "en" else 0.5):
                example = self._rare_words[language].swap(example)
            if self.rng.random() < (0.2 if language == "en" else 0.3):
                return plant_value(example, self._values, language)
            return example

        return draw

    def _paired(self, draw: Callable[[], Example]) -> Callable[[], Example]:
        return lambda: self._joined(draw(), draw()) if self.rng.random() < 0.25 else draw()

    def _prompt(self, name: str) -> Example:
        """A template, often beside another one or beside real text, so that edges teach nothing."""
        example = sentences.sentence(self._values, name)
        if self.rng.random() < 0.5:
            return example
        if self.rng.random() < 0.5:
            other = sentences.sentence(self._values, name)
        else:
            other = self.rng.choice(self._taught["code" if name == "machine" else name])
        return self._joined(*self.rng.sample([example, other], 2))

    def _joined(self, first: Example, second: Example) -> Example:
        ends_sentence = examples.text_of(first).endswith((".", "?", "!"))
        return [*first, (self.rng.choice(" \n") if ends_sentence else "\n", PLAIN), *second]

    def _foreign_name(self) -> Example:
        return other_languages.with_name(self.rng.choice(self._taught["foreign"]), self._values)

    def _identifier(self) -> Example:
        """A word from real code, alone as a JSON key is, or as the name of something."""
        text, label = self.rng.choice(self.rng.choice(self._taught["code"]))
        words = re.findall(r"[A-Za-z][\w.-]{2,}\w", text) if label == PLAIN else []
        form = self.rng.choice(("{}", "{}", "{}", "{}", '"name": "{}",', "name: {}"))
        return [(form.format(self.rng.choice(words or ["type"])), PLAIN)]

    def _structured(self, make: Callable[[Values, str], Example]) -> Example:
        language = "en" if self.rng.random() < 0.65 else self.rng.choice(OTHER_LANGUAGES)
        return make(self._values, language)

    def draw(self) -> Sample:
        weights = [weight for weight, _ in self._sources.values()]
        source = self.rng.choices(list(self._sources), weights)[0]
        example = self._sources[source][1]()
        if self.rng.random() < 0.5:
            example = swap_products(example, self._values)
        if self.rng.random() < VARIED_SHARE.get(source, 1):
            example = vary_surface(
                example, self._values, tokenised=source in ("social", "comments")
            )
        return self._encode(source, example)

    def _encode(self, source: str, example: Example) -> Sample:
        classes = {UNSURE: IGNORED} | {label: number for number, label in enumerate(LABELS)}
        by_character = np.repeat(
            [classes.get(label, 0) for _, label in example], [len(text) for text, _ in example]
        )
        offsets, rows, starts, _ = self.encoder.encode(examples.text_of(example))
        by_word = by_character[[start for start, _ in offsets]]
        return Sample(source, rows, by_word.repeat(np.diff(starts)).astype(np.int8))
