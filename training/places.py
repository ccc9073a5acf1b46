"""Invented addresses, in national formats and in the mixed ones that people really type."""

import random
from functools import cache

from faker import Faker

from training import gazetteers
from training.people import LOCALES, is_latin

FOREIGN_LOCALES = (
    "en_AU en_CA cs_CZ da_DK fi_FI hr_HR hu_HU no_NO pl_PL ro_RO sl_SI sv_SE sk_SK el_GR id_ID "
    "es_CL en_PH ru_RU de_DE fr_FR es_ES it_IT pt_BR pt_PT nl_NL"
).split()
SLOPPY_SEPARATORS = [", ", " ", "\n", "\n ", "\n, ", ",\n", " - "]
UNITS = {
    "en": "Apt. #|Apt #|Suite #|Unit #|Flat #|Apt #B|Floor #|Ste #|Apartment #",
    "de": "#. OG|Whg. #|Top #|Hinterhaus",
    "fr": "Appt #|Bât. B|#e étage",
    "es": "#º B|piso #|#º izq.|Depto. #",
    "it": "int. #|scala B|piano #",
    "pt": "apto #|#º Esq.|bloco #|sala #",
    "nl": "bus #|#e verdieping",
}
# Faker's streets are mostly named after people. These are named after things.
STREETS = {
    "en": "{number} {word} Street|{number} {word} St|{number} {word} Road|{number} {word} Ave|"
    "{number} {word} Lane|{number} N {word} Blvd|{number}B {word} Close|{number} {word} {city} Rd|"
    "{number} {word} Drive NW|{number} W {small}th St|{number} {small}th Avenue|PO Box {number}|"
    "{number} {city} Terrace|{number} {word} Way|{number} {word} Court|{number} Main Street|"
    "{number} High Street|{number} {word} Parkway|{number} {word} Crescent|{number} {city} Place",
    "de": "Hauptstraße {small}|{word}straße {small}|{word}str. {small}a|Am {word} {small}|"
    "{city}er Straße {number}|{word}weg {small}|Unter den {word} {small}|Postfach {number}|"
    "An der {word} {small}|{word}allee {number}|{word}gasse {small}/{small}|{word}platz {small}",
    "fr": "{small} rue de la {word}|{small} bis, avenue des {word}|{number} boulevard {word}|"
    "{small} place du {word}|{small} allée des {word}|{small} impasse {word}|{small} quai {word}",
    "es": "Calle {word} {small}|C/ {word}, {small}|Avenida de la {word} {number}|"
    "Calle Mayor {small}|Av. {word} {number}|Plaza del {word}, {small}|"
    "Paseo de {word} {small}|Carrera {small} # 4-21",
    "it": "Via {word} {small}|Via delle {word}, {small}|Piazza del {word} {small}|Via Roma {small}|"
    "Corso {word} {number}|Viale della {word} {small}/A",
    "pt": "Rua das {word}, {number}|Rua {word} {small}|Av. {word}, {number}|"
    "Praça do {word} {small}|Avenida da {word}, nº {number}|Travessa do {word} {small}",
    "nl": "{word}straat {small}|{word}gracht {number}|{word}laan {small}a|{word}weg {small}-II|"
    "Postbus {number}|Oude {word}plein {small}",
}


@cache
def faker(locale: str) -> Faker:
    return Faker(locale)


class Places:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng

    def _faker(self, language: str) -> Faker:
        local = self._rng.random() < (0.6 if language == "en" else 0.85)
        return faker(self._rng.choice(LOCALES[language] if local else FOREIGN_LOCALES))

    def _number(self) -> str:
        return str(self._rng.randrange(1, 10 ** self._rng.choice((2, 2, 3, 3, 4, 5))))

    def city(self, language: str) -> str:
        if self._rng.random() < 0.25:
            return self._faker(language).city()
        cities = gazetteers.cities()
        return cities[int(len(cities) * self._rng.random() ** 3)][0]

    def country(self) -> str:
        return self._rng.choice(gazetteers.countries())

    def road(self, language: str) -> str:
        return self._faker(language).street_name().strip()

    def street(self, language: str) -> str:
        if self._rng.random() < 0.6:
            return self._faker(language).street_address().replace("\n", ", ").strip()
        source = faker(LOCALES[language][0])
        return self._rng.choice(STREETS[language].split("|")).format(
            number=self._number(),
            small=self._rng.randrange(4, 99),
            word=self._rng.choice([source.word, source.last_name, source.color_name])().title(),
            city=self.city(language),
        )

    def _unit(self, language: str) -> str:
        return self._rng.choice(UNITS[language].split("|")).replace("#", self._number()[:3])

    def _composed(self, language: str) -> list[str]:
        rng, source = self._rng, self._faker(language)
        street, city, code = self.street(language), self.city(language), source.postcode()
        state = source.lexify("??").upper()
        if language == "en" and rng.random() < 0.25:
            street = f"{self._number()} {street}"
        towns = [[city], [f"{code} {city}"]]
        if language == "en":
            towns += [[city, f"{state} {code}"], [f"{city} {code}"], [city, code], [city, state]]
            towns += [[city, state, code], [city, self.country()]]
            towns += [[city, state, f"{self.country()} {code}"], [city, f"{self.country()} {code}"]]
        lines = [street]
        if rng.random() < 0.3:
            lines.insert(rng.random() < 0.8, self._unit(language))
        lines += rng.choice(towns)
        return lines + [self.country()] * (rng.random() < 0.15)

    def lines(self, language: str) -> list[str]:
        if self._rng.random() < 0.6:
            return self._composed(language)
        return [line.strip() for line in self._faker(language).address().split("\n") if line]

    def address(self, language: str) -> str:
        if language == "en" and self._rng.random() < 0.05:
            roads = self._rng.sample([self.street(language), self.road(language)], 2)
            return self._rng.choice(("the corner of ", "")) + " and ".join(roads)
        separators = self._rng.choice(([", "], [", "], [", "], [" "], ["\n"], SLOPPY_SEPARATORS))
        first, *rest = self.lines(language)
        return first + "".join(self._rng.choice(separators) + line for line in rest)

    def company(self, language: str) -> str:
        name = self._faker(language).company()
        return name if is_latin(name) else self.company(language)
