"""Draws training examples from all sources, each varied afresh, and encodes them."""

import pickle
import random
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nymgate_sidecar.model import LABELS
from nymgate_sidecar.model.encoder import Encoder
from nymgate_sidecar.model.lexicon import Lexicon
from training import examples, records, sentences
from training.examples import PLAIN, UNSURE, Example
from training.people import LOCALES, WordLists
from training.split import WNUT_TRAIN_LINES
from training.values import Values
from training.variation import plant_value, swap_products, swap_values, vary_surface
from training.workspace import Workspace

IGNORED = -100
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
        self._rng = random.Random(seed)
        self._values = Values(self._rng, WordLists(workspace))
        self._encoder = Encoder(workspace / "model", Lexicon(workspace / "model"))
        self._taught = {p.stem: examples.read(p) for p in (workspace / "taught").glob("*.jsonl")}
        gold = {p.stem: examples.read(p) for p in (workspace / "train").glob("*.jsonl")}
        web = [part for text in gold["uner_en_ewt"] for part in _lines(text)]
        german = [part for text in gold["uner_de_pud"] for part in _lines(text)]
        self._sources: dict[str, tuple[float, Callable[[], Example]]] = {
            "social": (10, self._real(gold["wnut17"], "en")),
            "comments": (3, self._real(gold["wnut17"][WNUT_TRAIN_LINES:], "en")),
            "web": (4, self._real(web, "en")),
            "german": (1.5, self._real(german, "de")),
            "synth": (3, self._real(list(map(_whole_addresses, gold["synth"])), "en")),
            "taught-en": (22, self._real(self._taught["en"], "en")),
            "templates-en": (13, partial(self._prompt, "en")),
            "edges": (8, partial(sentences.sentence, self._values, "edges")),
            "machine": (5, partial(self._prompt, "machine")),
            "code": (11, partial(self._rng.choice, self._taught["code"])),
            "foreign": (4, partial(self._rng.choice, self._taught["foreign"])),
            "record": (3, partial(self._structured, records.record)),
            "table": (2, partial(self._structured, records.table)),
            "identifier": (5, self._identifier),
            "alone": (7, partial(self._structured, records.alone)),
        }
        for language in OTHER_LANGUAGES:
            weight = 5 if language == "de" else 2.2
            self._sources[f"taught-{language}"] = (
                weight,
                self._real(self._taught[language], language),
            )
            self._sources[f"templates-{language}"] = 1.5, partial(self._prompt, language)

    def _real(self, texts: list[Example], language: str) -> Callable[[], Example]:
        with_people = list(filter(_has_person, texts))

        def draw() -> Example:
            example = self._rng.choice(with_people if self._rng.random() < 0.3 else texts)
            example = swap_values(example, self._values, language, self._rng.choice((0, 0.9)))
            if self._rng.random() < (0.2 if language == "en" else 0.4):
                return plant_value(example, self._values, language)
            return example

        return draw

    def _prompt(self, name: str) -> Example:
        """A template, often beside another one or beside real text, so that edges teach nothing."""
        example = sentences.sentence(self._values, name)
        if self._rng.random() < 0.5:
            return example
        if self._rng.random() < 0.5:
            other = sentences.sentence(self._values, name)
        else:
            other = self._rng.choice(self._taught["code" if name == "machine" else name])
        first, second = self._rng.sample([example, other], 2)
        ends_sentence = examples.text_of(first).endswith((".", "?", "!"))
        return [*first, (self._rng.choice(" \n") if ends_sentence else "\n", PLAIN), *second]

    def _identifier(self) -> Example:
        """A word from real code, alone as a JSON key is, or as the name of something."""
        text, label = self._rng.choice(self._rng.choice(self._taught["code"]))
        words = re.findall(r"[A-Za-z][\w.-]{2,}\w", text) if label == PLAIN else []
        form = self._rng.choice(("{}", "{}", "{}", "{}", '"name": "{}",', "name: {}"))
        return [(form.format(self._rng.choice(words or ["type"])), PLAIN)]

    def _structured(self, make: Callable[[Values, str], Example]) -> Example:
        language = "en" if self._rng.random() < 0.65 else self._rng.choice(OTHER_LANGUAGES)
        return make(self._values, language)

    def draw(self) -> Sample:
        weights = [weight for weight, _ in self._sources.values()]
        source = self._rng.choices(list(self._sources), weights)[0]
        example = self._sources[source][1]()
        if self._rng.random() < 0.5:
            example = swap_products(example, self._values)
        if source not in ("code", "machine", "identifier") or self._rng.random() < 0.3:
            example = vary_surface(
                example, self._values, tokenised=source in ("social", "comments")
            )
        return self._encode(source, example)

    def _encode(self, source: str, example: Example) -> Sample:
        classes = {UNSURE: IGNORED} | {label: number for number, label in enumerate(LABELS)}
        by_character = np.repeat(
            [classes.get(label, 0) for _, label in example], [len(text) for text, _ in example]
        )
        offsets, rows, starts, _ = self._encoder.encode(examples.text_of(example))
        by_word = by_character[[start for start, _ in offsets]]
        return Sample(
            source, rows.astype(np.uint16), by_word.repeat(np.diff(starts)).astype(np.int8)
        )


def draw_samples(workspace: Workspace, count: int, seed: int = 0) -> None:
    mixture = Mixture(workspace, seed)
    samples = [sample for _ in range(count) if len((sample := mixture.draw()).rows)]
    (workspace / "samples.pickle").write_bytes(pickle.dumps(samples))
