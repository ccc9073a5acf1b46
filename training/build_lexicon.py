"""Condenses seven languages' word vectors into a few traits per word.

The vectors' keys are cased and in order of frequency, which tells how often a word is capitalised.
A small classifier, seeded from the gazetteers, spreads "is a name" to every word that has a vector.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from spacy.vocab import Vocab

from nymgate_sidecar.model.lexicon import TRAITS, key_of
from nymgate_sidecar.model.words import fold
from training import gazetteers
from training.workspace import Workspace

OTHER_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")
OTHER, GIVEN, SURNAME, PLACE = range(4)
WORDS = 720_000
TOPICS = sum(trait.startswith("topic") for trait in TRAITS)


class Table(NamedTuple):
    """One language. Frequencies follow Zipf's law: one over the rank."""

    words: list[str]
    frequency: np.ndarray
    capitalised: np.ndarray
    vectors: np.ndarray
    kinds: np.ndarray


def _seeds(workspace: Workspace) -> dict[str, list[int]]:
    people = gazetteers.wordnet_instances(workspace, gazetteers.WORDNET_PERSON)
    places = gazetteers.wordnet_instances(workspace, gazetteers.WORDNET_LOCATION)
    lists = {
        GIVEN: [name for names in gazetteers.given_names().values() for name in names],
        SURNAME: [name for names in gazetteers.surnames().values() for name in names] + people,
        PLACE: [city for city, _ in gazetteers.cities()] + gazetteers.countries() + places,
    }
    seeds = defaultdict(list)
    for kind, names in lists.items():
        for name in sorted(set(map(fold, names))):
            seeds[name].append(kind)
    return seeds


def _classify(words: list[str], vectors: np.ndarray, capitalised: np.ndarray, seeds) -> np.ndarray:
    rng = np.random.default_rng(0)
    rows, kinds = [], []
    for row, word in enumerate(words):
        if word in seeds and capitalised[row] > 0.6:
            rows += [row] * len(seeds[word])
            kinds += seeds[word]
        # Many a rare, capitalised word is a name that no gazetteer lists, so few serve as "other".
        elif rng.random() < (0.6 if row < 25_000 else 0.08):
            rows.append(row)
            kinds.append(OTHER)
    classifier = MLPClassifier((48,), alpha=0.03, batch_size=256, max_iter=8, random_state=0)
    return classifier.fit(vectors[rows], kinds).predict_proba(vectors)


def _table(workspace: Workspace, model: str, seeds: dict[str, list[int]]) -> Table:
    vocab = Vocab().from_disk(workspace.spacy_model(model) / "vocab")
    lower, upper, rows = defaultdict(float), defaultdict(float), {}
    for rank, (key, row) in enumerate(vocab.vectors.key2row.items(), 1):
        word = vocab.strings[key]
        if word.isalpha():
            (lower if word.islower() else upper)[fold(word)] += 1 / rank
            rows.setdefault(fold(word), row)
    words = list(rows)
    frequency = np.array([lower[word] + upper[word] for word in words])
    capitalised = np.array([upper[word] for word in words]) / frequency
    vectors = vocab.vectors.data[list(rows.values())]
    vectors *= 8 / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    kinds = _classify(words, vectors, capitalised, seeds)
    return Table(words, frequency, capitalised, vectors, kinds)


def _frequency_level(frequency: np.ndarray) -> np.ndarray:
    """One level for each halving of the rank: 1 at a million, 5 at about 60,000."""
    return np.where(frequency > 0, np.clip(np.log2(frequency * 2e6 + 1e-9), 1, 15), 0)


def _share_level(share: np.ndarray) -> np.ndarray:
    return 1 + 14 * np.sqrt(share)


def _everyday(table: Table, nouns_are_capitalised: bool) -> np.ndarray:
    ordinary = table.capitalised < 0.7
    if nouns_are_capitalised:
        ordinary |= table.kinds[:, OTHER] > 0.8
    # A name that is sometimes typed in lower case ("chen") is still no ordinary word.
    ordinary &= (table.kinds[:, OTHER] > 0.5) | (table.frequency > 1 / 8000)
    return _frequency_level(table.frequency * ordinary)


def _english_traits(table: Table) -> dict[str, np.ndarray]:
    proper = table.vectors[table.capitalised > 0.6][:80_000]
    topics = PCA(TOPICS, whiten=True, random_state=0).fit(proper).transform(table.vectors)
    return {
        "everyday": _everyday(table, nouns_are_capitalised=False),
        "english_frequency": _frequency_level(table.frequency),
        "english_capitalised": 1 + 14 * table.capitalised,
        "given_name": _share_level(table.kinds[:, GIVEN]),
        "surname": _share_level(table.kinds[:, SURNAME]),
        "place": _share_level(table.kinds[:, PLACE]),
        **{f"topic_{n}": np.clip(8 + 2.8 * topics[:, n], 1, 15) for n in range(TOPICS)},
    }


def build_lexicon(workspace: Workspace) -> None:
    seeds = _seeds(workspace)
    index: dict[str, int] = {}
    traits = {name: np.zeros(3_000_000, np.float32) for name in TRAITS}
    frequency, capitalised, person, place, worth = np.zeros((5, 3_000_000))

    english = _table(workspace, "en_core_web_lg", seeds)
    rows = [index.setdefault(word, len(index)) for word in english.words]
    for name, levels in _english_traits(english).items():
        traits[name][rows] = levels
    worth[rows] = 1e-5 + english.frequency

    for language in OTHER_LANGUAGES:
        table = _table(workspace, f"{language}_core_news_md", seeds)
        rows = [index.setdefault(word, len(index)) for word in table.words]
        everyday = _everyday(table, nouns_are_capitalised=language == "de")
        traits["everyday"][rows] = np.maximum(traits["everyday"][rows], everyday)
        is_person = table.kinds[:, GIVEN] + table.kinds[:, SURNAME]
        frequency[rows] += table.frequency
        capitalised[rows] += table.frequency * table.capitalised
        person[rows] += table.frequency * is_person
        place[rows] += table.frequency * table.kinds[:, PLACE]
        worth[rows] += table.frequency * (1 + 2 * is_person)

    seen = frequency > 0
    traits["other_frequency"] = _frequency_level(frequency)
    traits["other_capitalised"][seen] = 1 + 14 * capitalised[seen] / frequency[seen]
    traits["other_person"][seen] = _share_level(person[seen] / frequency[seen])
    traits["other_place"][seen] = _share_level(place[seen] / frequency[seen])

    kept = np.argsort(-worth, kind="stable")[:WORDS]
    levels = np.stack([traits[name][kept] for name in TRAITS], axis=1).round().astype(np.uint8)
    all_words = list(index)
    words = [all_words[row] for row in kept]
    keys, first = np.unique(np.array(list(map(key_of, words)), np.uint32), return_index=True)
    low, high = np.split(levels[first], 2, axis=1)
    (workspace / "model").mkdir(exist_ok=True)
    np.savez(workspace / "model/lexicon.npz", keys=keys, traits=low | high << 4)
    (workspace / "words.txt").write_text("\n".join(words), encoding="utf-8")
