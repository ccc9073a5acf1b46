import random
import time
from itertools import pairwise

import pytest

from nymgate_sidecar.pieces import LONGEST_TOKEN, PIECE_LENGTH, cut
from nymgate_sidecar.spans import TAGGER_CATEGORIES, Span, merge
from tests.sidecar.marked import STANDARD_RULES, STRICT_RULES

STANDARD = STANDARD_RULES | {"PERSON", "ADDRESS"}
STRICT = STRICT_RULES | set(TAGGER_CATEGORIES)
FILLER = "The report is nearly ready and we will send it soon. "


def test_overlaps_become_their_union_under_the_most_specific_category():
    spans = [Span(7, 16, "PERSON", False), Span(4, 14, "EMAIL"), Span(4, 14, "PHONE")]
    assert merge([*spans, Span(16, 18, "IP")]) == [Span(4, 16, "EMAIL"), Span(16, 18, "IP")]


@pytest.mark.parametrize("name", ["Ilse Varga", "ILSE VARGA", "ilse varga"])
def test_a_name_in_any_case_after_3000_words(check, name):
    check(f"{FILLER * 280}Please ask ⟦{name}⟧ about it.", "PERSON", STANDARD)


@pytest.mark.parametrize(
    "sentence",
    [
        "Please ask ⟦Ilse Varga⟧ about it. ",
        "Pay to ⟦DE89 3704 0044 0532 0130 00⟧ now. ",
        'Use "password": "⟦correct horse battery⟧" then. ',
        "The build is 10.93.184.216.34.7 today. ",
    ],
)
def test_a_piece_may_end_anywhere_in_a_value(check, sentence):
    for shift in range(0, len(sentence), 3):
        lead = (FILLER * 80)[-(PIECE_LENGTH - shift) :]
        # Half a word at the start could be taken for a name.
        lead = lead[lead.index(" ") :].rjust(len(lead))
        check(lead + sentence + FILLER * 8, categories=STANDARD)


def test_pieces_are_bounded_and_answer_for_each_character_once():
    rng = random.Random(1)
    parts = [FILLER * 50, "x" * 50_000, "id,phone\n1,2\n" * 300, "\n"]
    text = "".join(rng.choices(parts, k=40))
    pieces = list(cut(text))
    assert "".join(piece.window[piece.start : piece.end] for piece in pieces) == text
    assert max(len(piece.window) for piece in pieces) < LONGEST_TOKEN + 2 * PIECE_LENGTH


def test_pseudonyms_are_no_findings(check):
    text = 'Dear PERSON_k3x9q2mf, {"first_name": "PERSON_abcdefgh", "password": "SECRET_a1b2c3d4"}'
    check(text, categories=STRICT)


def test_a_text_has_the_same_spans_alone_and_in_a_batch(detector):
    texts = ["Ask Ilse Varga.", "", "phone", "4155550132", FILLER * 200, "Ask Ilse Varga."]
    assert detector.detect(texts, STANDARD) == [detector.detect([t], STANDARD)[0] for t in texts]


def test_20000_addresses_in_one_csv(detector):
    text = "id,email\n" + "".join(f"{n},user{n}@example.com\n" for n in range(20_000))
    [spans] = detector.detect([text], STANDARD_RULES)
    assert [text[s.start : s.end] for s in spans] == [f"user{n}@example.com" for n in range(20_000)]


def test_spans_are_in_range_and_apart_on_any_mixture(detector):
    rng = random.Random(2)
    parts = [
        *"0123456789 ()+-./:=,;|@\"'\\%&\n\t",
        *("password", "phone", "ssn", "iban", "born", "DE89", "4111 1111 ", "a@b.co", "://", "$"),
        *("\u200b", "ﬁ", "\u0301", "\ud800", "%40", r"\u00e9", "Ilse Varga", "PERSON_k3x9q2mf"),
    ]
    texts = ["".join(rng.choices(parts, k=rng.randrange(60))) for _ in range(500)]
    for text, spans in zip(texts, detector.detect(texts, STRICT), strict=True):
        assert all(0 <= span.start < span.end <= len(text) for span in spans)
        assert all(one.end <= other.start for one, other in pairwise(spans))


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "1", "a.", "1.", "1 ", "1-", "a@", "a:", "%41", "\\", "a_", "Aa", "a,", "key="),
        *(
            "password",
            "pw=",
            "eyJaaaaaaaaa-",
            "sk-",
            "://a:",
            "AB12",
            "-----BEGIN PRIVATE KEY-----",
        ),
    ],
)
def test_work_grows_in_step_with_a_repetitive_text(detector, unit):
    def cpu_seconds(length):
        text = f"token={unit * (length // len(unit))}"
        start = time.thread_time()
        detector.scan(text, STRICT_RULES)
        return time.thread_time() - start

    # Ten times the text: a quadratic rule would take a hundred times as long.
    assert cpu_seconds(30_000) < 30 * cpu_seconds(3_000) + 0.02
