"""Finding notes by name, with redaction off and on: `python -m benchmarks.name_retrieval`.

The gateway and its detector are real, and so are the all-MiniLM-L6-v2 embeddings.
"""

import argparse
import random
from typing import NamedTuple

import numpy as np

from benchmarks.harness.measuring import Rig, print_table
from tests.support.gateway import Gateway, provider_config
from tests.support.minilm import MODEL, MiniLM

FIRST = """Ilse Tomasz Priya Mateo Hannah Kwame Yuki Fatima Oliver Chloe Dmitri Amara Lucas Mei
Rafael Ingrid Omar Sofia Henrik Leila Marco Anika Samuel Noor Pavel Elena Diego Aisha Felix Greta
Ravi Camille Jonas Zainab Victor Marta Kenji Alice Tariq Nina"""
LAST = """Varga Okafor Lindqvist Moreau Tanaka Haddad Brennan Kowalski Rossi Fernandez Nakamura
Petrov Schneider Mensah Dubois Johansson Patel Novak Castillo Yilmaz Andersen Chaudhry Ferreira
Gallagher Horvath Ivanova Jansen Kaplan Larsen Mahmoud Nguyen Oliveira Popescu Quinlan Rahman
Santos Takahashi Ulrich Vasquez Whitaker Xiong Yamamoto Zielinski Abara Bianchi Costa Demir
Eriksen Fischer Gupta Hoffmann Iqbal Jimenez Kruger Lombardi Murphy Nielsen Osei Papadopoulos
Reyes Sharma Thompson Usman Virtanen Wagner Yusuf Zhang Adeyemi Bergstrom Carvalho Dimitrov
Esposito Fontaine Goldberg Hashemi Ishikawa Jovanovic Khalil Lefebvre Martinez Nowak Ortega Pereira
Romano Sokolov Tremblay Underwood Vargas Weber Young Zimmermann Baker Clarke Davies Evans Foster
Green Hughes Morgan Walsh"""
# What a note says, and what a query calls it.
TOPICS = {
    "refund": "{} asked for a refund after being charged twice.",
    "late delivery": "The parcel for {} is nine days late and the courier cannot find it.",
    "password reset": "We reset the password of {}, who was locked out on Monday.",
    "contract renewal": "{} wants to renew the contract for two more years.",
    "parental leave": "Approved parental leave for {} from March to July.",
    "broken laptop": "{} reported a cracked laptop screen and needs a replacement.",
    "job interview": "The second interview with {} went well, and we will make an offer.",
    "unpaid invoice": "A reminder went to {} about the invoice that is sixty days overdue.",
    "travel booking": "Booked flights and a hotel for {} for the trade fair.",
    "cancellation": "{} cancelled the subscription because of the price rise.",
}
NOTES_EACH = 4


class Note(NamedTuple):
    first: str
    last: str
    topic: str


# Each kind of query, and whether only the note on its topic is right.
QUERIES = {
    "Ilse Varga": (lambda n: f"{n.first} {n.last}", False),
    "ilse varga": (lambda n: f"{n.first} {n.last}".lower(), False),
    "Varga": (lambda n: n.last, False),
    "varga": (lambda n: n.last.lower(), False),
    "what do we know about varga?": (lambda n: f"what do we know about {n.last.lower()}?", False),
    "Ilse Varga's refund": (lambda n: f"{n.first} {n.last}'s {n.topic}", True),
    "refund for varga": (lambda n: f"{n.topic} for {n.last.lower()}", True),
}


def embedder(rig, server, profile):
    config = {
        "providers": {"minilm": provider_config(server)},
        "tiers": {"embeddings": [f"minilm/{MODEL}"]},
        "redaction": {"profile": profile},
    }
    client = rig.enter_context(Gateway(rig.folder(), config)).caller().openai

    def embed(texts):
        answer = client.embeddings.create(model="embeddings", input=texts)
        return np.array([item.embedding for item in answer.data])

    return embed


def hit_rates(embed, notes, asked):
    """For each kind of query, how often a right note is first, and how often in the top five."""
    index = embed([TOPICS[n.topic].format(f"{n.first} {n.last}") for n in notes])
    for write, by_topic in QUERIES.values():
        best = np.argsort(-embed([write(note) for note in asked]) @ index.T)[:, :5]
        hits = np.array(
            [
                [notes[i] == note if by_topic else notes[i].last == note.last for i in found]
                for note, found in zip(asked, best, strict=True)
            ]
        )
        yield f"{hits[:, 0].mean():.0%}", f"{hits.any(axis=1).mean():.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    chance = random.Random(parser.parse_args().seed)
    people = [(chance.choice(FIRST.split()), last) for last in LAST.split()]
    notes = [Note(*person, t) for person in people for t in chance.sample([*TOPICS], NOTES_EACH)]
    asked = notes[::NOTES_EACH]

    with Rig() as rig:
        server = rig.enter_context(MiniLM())
        off, on = (
            list(hit_rates(embedder(rig, server, profile), notes, asked))
            for profile in ("off", "standard")
        )
    rows = [(name, *plain, *masked) for name, plain, masked in zip(QUERIES, off, on, strict=True)]
    columns = ("Query, such as", "Off: first", "Off: top 5", "On: first", "On: top 5")
    print_table(f"{len(asked)} queries of each kind over {len(notes)} notes", columns, rows)


if __name__ == "__main__":
    main()
