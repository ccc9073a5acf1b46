import json

import pytest

from nymgate.schemas.worker import MAX_PROBLEMS, verdict


def judged(schema, value):
    return verdict(json.dumps(schema), json.dumps(value))


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "enum": ["a"], "nullable": True}, None),
        ({"multipleOf": 0.01}, 19.99),
        ({"type": "integer", "minimum": 2**70}, 2**70),
        ({"pattern": r"^(?!\.)\p{L}+$"}, "Jörg"),
        ({"format": "made-up"}, "anything"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"const": 1}]}, [1]),
        ({"properties": {"next": {"$ref": "#"}}}, {"next": {"next": {}}}),
    ],
)
def test_schemas_as_generators_write_them(schema, value):
    assert judged(schema, value) == {}


@pytest.mark.parametrize(
    "text", ["", "NaN", "```json\n{}\n```", '{"a": 1,}', "[" * 100_000], ids=range(5)
)
def test_what_is_not_json(text):
    assert verdict("true", text) == {"is_json": False}


@pytest.mark.parametrize(
    "schema",
    [
        {"enum": ["Varga"]},
        {"const": "Varga"},
        {"pattern": "Varga"},
        {"not": {"const": "Ilse"}},
        {"format": "email"},
        {"maxLength": 1},
        {"anyOf": [{"const": "Varga"}, {"type": "null"}]},
        {"oneOf": [{"const": "Varga"}, {"const": 1}]},
    ],
)
def test_a_problem_names_its_place_and_quotes_no_value(schema):
    [problem] = judged({"properties": {"a": {"items": schema}}}, {"a": ["Ilse"]})["problems"]
    assert problem.startswith("At a > 0: ")
    assert "Ilse" not in problem and "Varga" not in problem


def test_problems_are_bounded():
    assert len(judged({"items": False}, [0] * 10_000)["problems"]) <= MAX_PROBLEMS
