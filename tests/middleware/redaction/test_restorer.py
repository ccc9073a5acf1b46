import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.restorer import Pseudonyms, Restorer
from tests.support.engine import Literals, mask, redactor

seeded = settings(max_examples=400, deadline=None, derandomize=True)

VALUES = ['Ilse "Izzy" Varga', "Ana", "Anabel", "Renée\\Ó", "4111111111111111", "a\nb", "😀 Bo"]
NOISE = [*'{}[]",:\\ \n_é', "PERSON", "person_", "\\n", '{"k":"', '"}', "banana", "true", "12"]
texts = st.lists(st.sampled_from(VALUES + NOISE) | st.text(max_size=3), max_size=14).map("".join)
documents = st.recursive(
    texts | st.sampled_from([4111111111111111, 1.5, None]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(texts, inner, max_size=3)
        | st.lists(inner, max_size=2).map(json.dumps)
    ),
    max_leaves=6,
)
cuts = st.lists(st.integers(0, 200), max_size=30)


def streamed(exchange, text, at=()):
    restorer = Restorer(Pseudonyms(exchange.vault))
    edges = [0, *sorted(at), len(text) + 200]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    return "".join(map(restorer.feed, pieces)) + restorer.feed("", last=True)


class Anywhere(Literals):
    """Reports arbitrary spans, which may overlap and cross any quote or escape."""

    def find(self, text):
        spans = [(at % len(text), length) for at, length in self.values if text]
        return [Finding(at, min(at + length, len(text)), "PERSON") for at, length in spans]


spans = st.lists(st.tuples(st.integers(0, 99), st.integers(1, 12)), max_size=4)


@seeded
@given(texts | documents.map(json.dumps), cuts)
def test_any_text_cut_anywhere_is_restored(text, at):
    masked, exchange = mask(redactor(Literals(*VALUES)), text)

    assert streamed(exchange, masked, at) == text


@seeded
@given(texts | documents.map(json.dumps), spans, cuts)
def test_whatever_the_detector_reports_is_restored(text, reported, at):
    masked, exchange = mask(redactor(Anywhere(*reported)), text)

    assert streamed(exchange, masked, at) == text


@seeded
@given(documents, st.booleans())
def test_no_value_survives_in_json(document, ensure_ascii):
    text = json.dumps([document], ensure_ascii=ensure_ascii)

    masked, _ = mask(redactor(Literals(*VALUES)), text)

    assert "Anabel" not in masked
    assert "4111111111111111" not in masked


def test_a_value_is_escaped_as_deeply_as_the_model_nests_it():
    masked, exchange = mask(redactor(Literals(VALUES[0])), VALUES[0])
    answer = json.dumps({"to": masked, "file": json.dumps({"name": masked})})

    restored = json.loads(streamed(exchange, answer, range(len(answer))))

    assert restored["to"] == json.loads(restored["file"])["name"] == VALUES[0]


def test_a_value_that_came_escaped_is_plain_in_prose():
    masked, exchange = mask(redactor(Literals("Renée")), json.dumps(["Renée"]))

    assert streamed(exchange, f"Hello {json.loads(masked)[0]}") == "Hello Renée"


@pytest.mark.parametrize(
    "respell", [str.upper, str.lower, str.title, lambda text: text.replace("_", "\\_")]
)
def test_a_respelled_pseudonym_is_restored(respell):
    masked, exchange = mask(
        redactor(Literals("Ana", category="STAFF_ID"), deny={"STAFF_ID": []}), "Ana"
    )

    assert streamed(exchange, f"**{respell(masked)}**", range(40)) == "**Ana**"


def test_only_what_could_become_a_pseudonym_is_held_back():
    masked, exchange = mask(redactor(Literals("Ana")), "Ana")
    other = "PERSON_" + ("b" if masked[7] == "a" else "a")
    restorer = Restorer(Pseudonyms(exchange.vault))

    sent = [restorer.feed(piece) for piece in ("keep", " EMAIL_", other, " PERS", "ONAL")]

    assert sent == ["keep", " EMAIL_", other, " ", "PERSONAL"]
