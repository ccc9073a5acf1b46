"""Passages, words and the index, without a gateway."""

import random

import numpy as np
import pytest

from nymgate.memory.address import Address
from nymgate.memory.entries import Indexed
from nymgate.memory.index import STORED_FLOAT, Index
from nymgate.memory.passages import PASSAGE_CHARACTERS, passages, weigh
from nymgate.memory.words import keyed_words, words_of
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.redaction.carried import Excerpt

KEYRING, OWNER = Keyring(b"secret"), Address("tenant", "key", "user")


@pytest.mark.parametrize("seed", range(30))
def test_passages_are_short_and_lose_nothing(seed):
    chance = random.Random(seed)
    pieces = ["word ", "end. ", "\n", "\n\n", "語", "x" * 300, "  "]
    text = "".join(chance.choices(pieces, k=chance.randrange(150)))
    cut = [passage.text for passage in passages(Excerpt(text))]
    assert all(0 < len(piece) <= PASSAGE_CHARACTERS and piece == piece.strip() for piece in cut)
    assert "".join("".join(cut).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Please remember that I am vegan", "long_term"),
        ("Thanks. Don't forget my badge.", "long_term"),
        ("Do you remember my name?", "conversation"),
        ("Remember when we met?", "conversation"),
        ("I can't remember it.", "conversation"),
    ],
)
def test_only_a_request_to_remember_is_long_term(text, kind):
    assert weigh("user", text)[0] == kind


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë's CAFÉS", "zoe s cafe"),
        ("running", "runs"),
        ("ＡＢＣ", "abc"),
        ("東京都", "東京 京都"),
    ],
)
def test_spellings_of_a_word_match(one, other):
    assert list(words_of(one)) == list(words_of(other))


def test_a_word_has_another_key_for_each_owner():
    owners = OWNER, OWNER._replace(user="other"), OWNER._replace(tenant="other")
    assert len({keyed_words(KEYRING, owner, "lighthouse") for owner in owners}) == 3


def test_an_index_that_grew_piece_by_piece_scores_as_one_read_at_once():
    chance = np.random.default_rng(1)
    rows = []
    for number in range(60):
        words = keyed_words(
            KEYRING, OWNER, " ".join(map(str, chance.integers(40, size=number % 9)))
        )
        vector = chance.normal(size=8).astype(STORED_FLOAT).tobytes()
        rows.append(Indexed(str(number), number + 1, 0.5, words, "space", vector))
    whole, grown = Index(), Index()
    whole.add(rows)
    for row in rows:
        grown.add([row._replace(version=2 * row.version, space="", vector=None)])
        grown.add([row._replace(version=2 * row.version + 1)])
    asked, vector = keyed_words(KEYRING, OWNER, "3 17 99"), np.ones(8, np.float32)
    assert whole.by_words(asked).any() and np.allclose(whole.by_words(asked), grown.by_words(asked))
    assert np.allclose(whole.by_vector("space", vector), grown.by_vector("space", vector))
    assert not whole.by_vector("another", vector).any()
