"""Invented people's names, from many cultures and in many forms."""

import random
import unicodedata

import numpy as np

from nymgate_sidecar.model.lexicon import TRAITS, Lexicon, unpack
from training import gazetteers
from training.workspace import Workspace

LOCALES = {
    "en": ("en_US", "en_GB", "en_IE", "en_NZ", "en_IN"),
    "de": ("de_DE", "de_AT", "de_CH"),
    "fr": ("fr_FR", "fr_CA", "fr_BE"),
    "es": ("es_ES", "es_MX", "es_CO", "es_AR"),
    "it": ("it_IT",),
    "pt": ("pt_BR", "pt_PT"),
    "nl": ("nl_NL", "nl_BE"),
}
PARTICLES = ("de ", "van ", "van der ", "van den ", "von ", "da ", "dos ", "de la ", "di ", "del ",
             "Al-", "al-", "El ", "bin ", "O'", "O’", "Mc", "D'", "Le ", "ter ",
             "De ", "Van ", "Van der ", "Di ", "Dell'", "'t ", "das ", "ben ", "Abu ")  # fmt: skip
# Names that are also ordinary words, which only their context gives away.
WORD_NAMES = (
    "Will Mark May Bill Grant Hope Rose Grace Faith Dawn Joy Chase Hunter Rob Sue Pat Drew Frank "
    "Max Ray Jack Nick Penny Holly Lily Summer April June Sky Ben Tom Jan Pierre Rosa Luz Sol "
    "Claude Julia Ruby Ada Travis Hugo Cassandra Jasmine Pascal Alexa Dean Cliff Miles Amber"
).split()
WORD_SURNAMES = (
    "Brown White Green Black Young King Hill Wood Cook Baker Price Long Bell Ward Stone Fox Day "
    "Page Park West Banks Rice Lane Hall Church Bishop Strong Jenkins Watson Jackson Koch Wolf "
    "Klein Bauer Petit Blanc Costa Campos Bianco Bos Groot Do He Le Ma So Song Sun"
).split()


def is_latin(text: str) -> bool:
    return all(character < "\u0250" or "\u1e00" <= character < "\u2100" for character in text)


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


class WordLists:
    """Words of the lexicon by kind. They reach cultures that Faker has no locale for."""

    def __init__(self, workspace: Workspace) -> None:
        lexicon = Lexicon(workspace / "model")
        words = (workspace / "words.txt").read_text(encoding="utf-8").split("\n")
        words = np.array([word for word in words if 2 < len(word) < 14 and is_latin(word)])
        packed = np.frombuffer(b"".join(map(lexicon.packed_traits, words)), np.uint8)
        trait = dict(zip(TRAITS, unpack(packed.reshape(len(words), -1)).T, strict=True))
        proper = (trait["english_capitalised"] >= 10) & (trait["everyday"] < 7)
        person = np.maximum(trait["given_name"], trait["surname"])
        known = trait["english_frequency"] >= 3
        named = proper & (person >= 9) & (trait["place"] < person)
        named |= (trait["other_person"] >= 12) & (trait["everyday"] == 0) & ~known
        self.given = words[named & (trait["given_name"] > trait["surname"])].tolist()
        self.surnames = words[named & (trait["given_name"] <= trait["surname"])].tolist()
        nobody = (person <= 4) & (trait["other_person"] <= 7) & (trait["place"] <= 6)
        self.brands = words[proper & known & nobody].tolist()
        self.rare = words[known & nobody & (trait["english_capitalised"] < 8)].tolist()
        self.everyday = words[(trait["english_frequency"] >= 7) & ~proper & (person <= 4)].tolist()


class People:
    def __init__(self, rng: random.Random, words: WordLists) -> None:
        self._rng = rng
        self._words = words
        given, surnames = gazetteers.given_names(), gazetteers.surnames()
        self._locales = sorted(given.keys() & surnames.keys())
        self._latin = [code for code in self._locales if is_latin(given[code][0])]

    def _locale(self, language: str) -> str:
        choices = (LOCALES.get(language, self._latin), self._latin, self._locales)
        locale = self._rng.choice(self._rng.choices(choices, (45, 47, 8))[0])
        return locale if locale in self._locales else "en_US"

    def _pick(self, local: list[str], worldwide: list[str], word_like: list[str]) -> str:
        roll = self._rng.random()
        if roll < 0.62 or not is_latin(local[0]):
            name = self._rng.choice(local)
            return name.title() if name.isupper() else name
        if roll < 0.69:
            return self._rng.choice(word_like)
        if roll < 0.75:
            return self.coin(worldwide)
        # The lists are in order of frequency, and common names deserve more of the draws.
        return worldwide[int(len(worldwide) * self._rng.random() ** 3)].title()

    def coin(self, models: list[str]) -> str:
        """A word that no list has, from the halves of two that one does."""
        head, tail = self._rng.choices(models, k=2)
        return (head[: len(head) // 2 + 1] + tail[len(tail) // 2 :]).title()

    def first(self, language: str, locale: str = "") -> str:
        local = gazetteers.given_names()[locale or self._locale(language)]
        return self._pick(local, self._words.given, WORD_NAMES)

    def last(self, language: str, locale: str = "") -> str:
        local = gazetteers.surnames()[locale or self._locale(language)]
        name = self._pick(local, self._words.surnames, WORD_SURNAMES)
        if self._rng.random() < (0.04 if language == "en" else 0.09) and is_latin(name):
            return self._rng.choice(PARTICLES) + name
        return name

    def full(self, language: str) -> str:
        locale = self._locale(language)
        first, middle = self.first(language, locale), self.first(language, locale)
        last, second = self.last(language, locale), self.last(language, locale)
        word = self._rng.choice(self._words.rare).title()
        forms = {
            f"{first} {last}": 68,
            f"{first} {middle[0]}. {last}": 6,
            f"{first} {middle[0]} {last}": 3,
            f"{first} {middle} {last}": 4,
            f"{first} {last} {second}": 4,
            f"{first} {last}-{second}": 3,
            f"{first}-{middle} {last}": 2,
            f"{first} {middle} {last} {second}": 1.5,
            f"{first} {self._rng.choice(['de', 'del', 'da'])} {middle} {last}": 1,
            f"{first} {last} {self._rng.choice(['de', 'e', 'de la', 'dos'])} {second}": 1,
            f"{first[0]}. {last}": 3,
            f"{first[0]}.{middle[0]}. {last}": 1,
            f"{first} {last[0].upper()}": 1,
            f"{last} {first}": 3,
            f"{word} {last}": 1.5,
            f"{first} {word}": 2,
            f"{first} {last} {self._rng.choice(['Jr', 'II', 'III', 'Sr', 'MD'])}": 2,
        }
        name = self._rng.choices(list(forms), list(forms.values()))[0]
        return without_accents(name) if self._rng.random() < 0.1 else name

    def nickname(self, language: str) -> str:
        first = self.first(language)
        coined = self.coin(self._words.given)
        word = self._rng.choice(self._words.everyday).title()
        forms = [first[:4] + "y", first + first[-1], first[:-1], coined, coined, word + first]
        return self._rng.choice([*forms, f"{word} {first}"])

    def login(self, language: str) -> str:
        first, last = self.first(language), self.last(language)
        word = self._rng.choice(self._words.everyday)
        forms = [first[0] + last, f"{first}{self._rng.randrange(99)}", word, "root", "admin"]
        return "".join(filter(str.isalnum, without_accents(self._rng.choice(forms)).lower()))
