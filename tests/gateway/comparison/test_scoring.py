import json

import pytest

from nymgate.comparison.scoring import checks, schema_for
from nymgate.comparison.suite import Case
from nymgate.schemas.worker import verdict

FIELDS = {"name": "Jörg Brandt", "order": {"id": 7, "paid": True}, "tags": ["a", "b"], "fax": None}


@pytest.mark.parametrize(
    ("expected", "answer", "found"),
    [
        ("Ilse Varga", "It was **ILSE\nVARGA**.", True),
        ("no", "I do not know", False),
        ("東京", "首都は東京です", True),
        (42, "It is 42.", True),
        (42, "42.00 euros", True),
        *((42, wrong, False) for wrong in ("142", "42.5", "0.42", "-42", "it is -42", "42,000")),
    ],
)
def test_text_is_found_as_whole_words(expected, answer, found):
    assert checks(Case(prompt="?", expected=expected), answer) == {str(expected): found}


def test_each_field_counts_on_its_own():
    answer = {"name": " JÖRG  brandt", "order": {"id": 7.0, "paid": 1}, "tags": ["b", "a"]}
    assert checks(Case(prompt="?", expected=FIELDS), json.dumps(answer)) == {
        "name": True,
        "order.id": True,
        "order.paid": False,
        "tags": True,
        "fax": False,
    }


def test_the_schema_admits_the_expected_answer_and_does_not_give_it_away():
    schema = json.dumps(schema_for(FIELDS))
    assert verdict(schema, json.dumps(FIELDS)) == {}
    assert "Brandt" not in schema and "7" not in schema
