"""What each slot of a template, such as `<name>`, is filled with, and its label."""

import random
from collections.abc import Callable
from pathlib import Path

from faker import Faker

from nymgate_sidecar.model import FOLDER
from training.examples import PLAIN, UNSURE
from training.people import LOCALES, People, WordLists
from training.places import Places, faker

TEMPLATES = Path(__file__).parent / "templates"
PRODUCTS = (FOLDER / "products.txt").read_text().split()
TITLES = {
    "en": "Mr. Mrs. Ms. Dr. Mr Ms Dr Prof. Miss",
    "de": "Herr Frau Dr.",
    "fr": "M. Mme Monsieur Madame",
    "es": "Sr. Sra. señor doña",
    "it": "Sig. Sig.ra Dott. signora",
    "pt": "Sr. Sra. Dr. Dona",
    "nl": "heer mevrouw dhr. mevr.",
}
TOOLS = (
    "Bash Read Write Edit Grep Glob Task Agent WebFetch WebSearch TodoWrite MultiEdit LS Skill "
    "NotebookEdit Shell Search Browser Python View Plan apply_patch read_file run_terminal_cmd"
).split()
ASSISTANTS = ("Claude", "Claude Code", "Codex", "Gemini", "Copilot", "Cline", "Cursor", "Aider")
BRANDS = (
    "Google,Microsoft,Amazon,Apple,Anthropic,OpenAI,Siemens,Bosch,Tesla,Ford,Toyota,Philips,IKEA,"
    "Goldman Sachs,Morgan Stanley,Wells Fargo,Deutsche Bank,McKinsey,Deloitte,Walmart,Disney,"
    "Dell,Johnson & Johnson,Renault,Santander,Zara,Ferrari,Nestlé,Harvard,Stanford University,"
    "Acme Corp"
).split(",")
COMPANY_ENDINGS = ("", "", " Inc", " Ltd", " GmbH", " Labs", " Group", " Systems", " Bank", " LLC")
LABELS = {
    "PERSON": ("name", "first", "last", "nick", "genitive"),
    "ADDRESS": ("address", "postal", "street", "road"),
    "LOCATION": ("city", "country"),
    "ORGANIZATION": ("org",),
    UNSURE: ("initials", "postcode"),
}
LABEL_OF = {slot: label for label, slots in LABELS.items() for slot in slots}


class Values:
    def __init__(self, rng: random.Random, words: WordLists) -> None:
        Faker.seed(rng.random())
        self.rng = rng
        self.words = words
        self.people = People(rng, words)
        self._places = Places(rng)
        self._slots = {language: self._slots_of(language) for language in LOCALES}

    def fill(self, slot: str, language: str) -> tuple[str, str]:
        return str(self._slots[language][slot]()), LABEL_OF.get(slot, PLAIN)

    def _everyday(self, most: int) -> list[str]:
        return self.rng.choices(self.words.everyday, k=self.rng.randint(1, most))

    def _identifier(self) -> str:
        words = self._everyday(3)
        if self.rng.random() < 0.3:
            words[0] = self.rng.choice(self.rng.choice([PRODUCTS, self.words.brands])).lower()
        camel = "".join(map(str.title, words))
        return self.rng.choice(["_".join(words), "-".join(words), camel, words[0] + camel])

    def _brand(self) -> str:
        brands = self.words.brands
        return self.rng.choice([self.rng.choice(brands).title(), self.people.coin(brands)])

    def _organisation(self, language: str) -> str:
        roll = self.rng.random()
        if roll < 0.35:
            return self._places.company(language)
        if roll < 0.55:
            return self.rng.choice(BRANDS)
        return self._brand() + self.rng.choice(COMPANY_ENDINGS)

    def _log_prefix(self, fake: Faker) -> str:
        level = self.rng.choice(["INFO", "WARN", "ERROR", "DEBUG", "[info]", "level=error"])
        when = self.rng.choice([fake.iso8601() + "Z", fake.time(), f"[{fake.date_time()}]"])
        return f"{when} {level}" + self.rng.choice(["", "", f" [{self._identifier()}]", " app:"])

    def _slots_of(self, language: str) -> dict[str, Callable[[], object]]:
        rng, people, places = self.rng, self.people, self._places
        fake = faker(LOCALES[language][0])
        dates = ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y", "%B %d, %Y", "%d %B %Y", "%A", "%b %d")
        return {
            "name": lambda: people.full(language),
            "first": lambda: people.first(language),
            "last": lambda: people.last(language),
            "nick": lambda: people.nickname(language),
            "genitive": lambda: people.last(language) + "s",
            "initials": lambda: fake.lexify("??").upper(),
            "user": lambda: people.login(language),
            "title": lambda: rng.choice(TITLES[language].split()),
            "address": lambda: places.address(language),
            "postal": lambda: "\n".join(places.lines(language)),
            "street": lambda: places.street(language),
            "road": lambda: places.road(language),
            "postcode": fake.postcode,
            "city": lambda: places.city(language),
            "country": places.country,
            "org": lambda: self._organisation(language),
            "product": lambda: rng.choice(PRODUCTS) if rng.random() < 0.85 else self._brand(),
            "tool": lambda: rng.choice(TOOLS),
            "assistant": lambda: rng.choice(ASSISTANTS),
            "word": lambda: rng.choice(self.words.everyday),
            "Word": lambda: rng.choice(self.words.everyday).title(),
            "heading": lambda: " ".join(self._everyday(3)).title(),
            "phrase": lambda: " ".join(self._everyday(6)).capitalize(),
            "identifier": self._identifier,
            "package": lambda: people.coin(self.words.rare).lower(),
            "pseudonym": lambda: rng.choice(["PERSON_", "EMAIL_"]) + fake.md5()[:8],
            "job": fake.job,
            "email": lambda: rng.choice([fake.email, fake.company_email])(),
            "phone": fake.phone_number,
            "url": fake.uri,
            "ip": fake.ipv4,
            "agent": fake.user_agent,
            "id": lambda: rng.choice([fake.uuid4, fake.iban, fake.credit_card_number])(),
            "hash": fake.sha1,
            "short": lambda: fake.sha1()[:7],
            "date": lambda: fake.date(rng.choice(dates)),
            "stamp": lambda: fake.date("%a %b %d %H:%M:%S %Y +0100"),
            "time": lambda: fake.time("%H:%M"),
            "year": fake.year,
            "num": lambda: rng.randrange(10 ** rng.randint(3, 6)),
            "small": lambda: rng.randrange(1, 10 ** rng.randint(1, 3)),
            "money": lambda: rng.choice(["${}", "{} €", "{}.50 EUR"]).format(rng.randrange(5000)),
            "version": lambda: fake.numerify(rng.choice(["#.#", "v#.##.#", "1#"])),
            "log": lambda: self._log_prefix(fake),
            "lt": lambda: "<",
            "bar": lambda: "|",
            "brace": lambda: "{",
        }
