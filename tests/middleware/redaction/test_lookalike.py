import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_middleware.redaction.lookalike import Lookalike, with_piece


def event(piece, key="content", index=0, **fields):
    data = {"choices": [{"index": index, "delta": {key: piece}}], **fields}
    return b"data: %s\n\n" % json.dumps(data, ensure_ascii=False).encode()


USUAL = Lookalike.of(event("Hi", obfuscation="a1", sequence_number=9), "content", "Hi")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text() | st.sampled_from(['", "content": "x', '"obfuscation": "x"', "a\\"]))
def test_a_piece_is_read_rightly_or_not_at_all(piece):
    needs_escapes = json.dumps(piece, ensure_ascii=False) != f'"{piece}"'

    found = USUAL.piece_of(event(piece, obfuscation="Zq7", sequence_number=10))

    assert found == (None if needs_escapes else piece)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text())
def test_another_piece_changes_nothing_else(piece):
    def like(text):
        return b'data: {"sequence_number": 3, "id": "a", "delta": %s, "obfuscation": "a"}' % text

    changed = with_piece(like(b'"a"'), piece)

    assert json.loads(changed[6:]) == json.loads(like(json.dumps(piece).encode())[6:])


def test_half_a_character_is_left_to_the_parser():
    raw = event("é", obfuscation="a1", sequence_number=9)

    assert USUAL.piece_of(raw.replace("é".encode(), "é".encode()[:1])) is None


@pytest.mark.parametrize(
    "change", [{"index": 1}, {"key": "text"}, {"key": "refusal"}, {"usage": {}}, {"text": "b"}]
)
def test_any_other_difference_is_noticed(change):
    assert USUAL.piece_of(event("a", obfuscation="a1", sequence_number=9, **change)) is None


@pytest.mark.parametrize("raw", [event("a", text="a"), event("a\n"), event("a", key="text")])
def test_an_event_whose_piece_is_in_doubt_sets_no_pattern(raw):
    assert Lookalike.of(raw, "content", "a") is None
