"""Seeded text that never repeats: office prose with some people in it, and source files."""

import random

FIRST = ["Ilse", "Tomasz", "Priya", "Mateo", "Hannah", "Kwame", "Yuki", "Fatima", "Oliver", "Chloe"]
LAST = [
    "Varga",
    "Okafor",
    "Lindqvist",
    "Moreau",
    "Tanaka",
    "Haddad",
    "Brennan",
    "Kowalski",
    "Rossi",
]
THINGS = ["invoice", "shipment", "contract", "forecast", "release", "refund", "audit", "backlog"]
VERBS = ["review", "approve", "update", "cancel", "export", "archive", "merge", "validate"]
STATES = ["overdue", "incomplete", "on hold", "nearly ready", "out of date", "under discussion"]
TIMES = ["this morning", "on Tuesday", "last week", "before the weekend", "next quarter"]
SENTENCES = [
    "The {thing} from {time} is still {state}, so we should {verb} it before the {other}.",
    "Could you {verb} the {thing} and say whether the {other} is {state}?",
    "We tried to {verb} {number} lines of the {thing} {time}, but most were {state}.",
    "If the {thing} stays {state}, the team will have to {verb} the {other} by hand.",
    "Nobody could explain why the {thing} was {state} when we looked {time}.",
    "Please keep the summary short, and list each {thing} that we need to {verb} {time}.",
    "{first} {last} asked us {time} to {verb} the {thing}, as the {other} is {state}.",
]
FUNCTION = '''def {verb}_{thing}_{number}(session, {other}_id, *, retries={digit}):
    """Try to {verb} the {thing} unless it is {state}."""
    {thing} = session.get("/{other}s/" + {other}_id, timeout={digit}0)
    if {thing}["status"] != "open":
        raise ValueError("the {thing} is {state}")
    return [line for line in {thing}["lines"] if line["total"] > {number}]

'''


class Texts:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def fill(self, template):
        choice, randrange = self.random.choice, self.random.randrange
        return template.format(
            first=choice(FIRST),
            last=choice(LAST),
            thing=choice(THINGS),
            other=choice(THINGS),
            verb=choice(VERBS),
            state=choice(STATES),
            time=choice(TIMES),
            number=randrange(10, 9000),
            digit=randrange(1, 9),
        )

    def sentence(self):
        return self.fill(self.random.choice(SENTENCES[:-1]))

    def email(self):
        return self.fill("{first}.{last}{number}@corp.example").lower()

    def grow(self, text, size, templates):
        while len(text) < size:
            text += self.fill(self.random.choice(templates))
        return text[:size]

    def prose(self, size):
        opening = f"Write to {self.email()} about this. "
        return self.grow(opening, size, [f"{sentence} " for sentence in SENTENCES])

    def source(self, size):
        return self.grow(
            self.fill(f"# Owner: {{first}} {{last}} <{self.email()}>\n\n"), size, [FUNCTION]
        )
