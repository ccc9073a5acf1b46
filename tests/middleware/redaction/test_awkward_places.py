"""Places where masking the plain way would leak a value or break the request."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.jsontext import MAX_DEPTH
from tests.middleware.redaction.test_redactor import chat, sent
from tests.middleware.redaction.test_restorer import Anywhere, seeded, spans, streamed, texts
from tests.support.engine import Literals, mask, redactor, shape_of

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(200))


def sent_schema(detector, schema):
    body = chat("hi", tools=[{"function": {"parameters": schema}}])
    return sent(redactor(detector), body)["tools"][0]["function"]["parameters"]


def text_file(data):
    return chat([{"type": "file", "file": {"file_data": data}}])


@pytest.mark.parametrize("depth", [MAX_DEPTH - 1, MAX_DEPTH, MAX_DEPTH + 1, MAX_DEPTH + 2])
def test_a_value_is_masked_however_deeply_json_is_nested_in_strings(depth):
    text = json.dumps({"to": "Anabel"})
    for _ in range(depth):
        text = json.dumps({"x": text})

    masked, exchange = mask(redactor(Literals("Anabel")), text)

    assert shape_of(masked) == text.replace("Anabel", "<PERSON>")
    assert streamed(exchange, masked) == text


@pytest.mark.parametrize("result", ["Kunde:\nZoë Weiß", json.dumps({"name": "Zoë Weiß"})])
def test_a_text_that_is_one_json_string_is_decoded(result):
    masked, exchange = mask(redactor(Literals("Zoë Weiß")), json.dumps(result))
    [entry] = exchange.vault.by_suffix.values()

    assert streamed(exchange, masked) == json.dumps(result)
    assert streamed(exchange, f"Hallo {entry.pseudonym}") == "Hallo Zoë Weiß"
    assert json.loads(streamed(exchange, json.dumps([entry.pseudonym]))) == ["Zoë Weiß"]


def test_an_answer_that_opens_with_a_quotation_is_prose():
    masked, exchange = mask(redactor(Literals("Zoë")), json.dumps(["Zoë"]))

    assert streamed(exchange, f'"Dear {json.loads(masked)[0]}"') == '"Dear Zoë"'


def test_a_name_in_a_schema_is_masked_alike_wherever_it_recurs():
    schema = {
        "description": "The max of all",
        "properties": {"max": {"$ref": "#/$defs/max"}},
        "$defs": {"max": {"type": "string"}},
        "required": ["max"],
    }

    masked = sent_schema(Literals("max", after='["', distinctive=False), schema)

    [name] = masked["required"]
    assert shape_of(name) == "<PERSON>"
    assert masked["properties"] == {name: {"$ref": f"#/$defs/{name}"}}
    assert list(masked["$defs"]) == [name]
    assert masked["description"] == "The max of all"


def test_the_keywords_of_a_schema_are_spared():
    schema = {"type": "string", "description": "a string"}

    masked = sent_schema(Literals("string", "description"), schema)

    assert shape_of(json.dumps(masked)) == '{"type": "string", "description": "a <PERSON>"}'


def test_a_bound_that_was_masked_is_left_out():
    schema = {"properties": {"n": {"type": "integer", "minimum": 0, "maximum": 2147483647}}}

    masked = sent_schema(Literals("2147483647", category="PHONE"), schema)

    assert masked == {"properties": {"n": {"type": "integer", "minimum": 0}}}


@pytest.mark.parametrize("head", ["", "data:image/png;base64,"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_an_image_in_a_text_does_not_leave(head, encode):
    text = f"Look: {head}{encode(PNG).decode().strip()}\nWhat is it?"

    masked, exchange = mask(redactor(Literals()), text)

    assert shape_of(masked) == "Look: <FILE>\nWhat is it?"
    assert streamed(exchange, masked) == text
    assert mask(redactor(Literals(), allow_media=True), text)[0] == text


def test_an_image_in_a_field_of_its_own_does_not_leave():
    message = {"role": "user", "content": "hi", "images": [base64.b64encode(PNG).decode()]}

    sent(redactor(Literals()), {"messages": [message]})

    assert shape_of(message["images"][0]) == "<FILE>"


def test_a_false_alarm_in_wrapped_base64_does_not_unmask_the_file():
    encoded = base64.encodebytes(b"Write to Anabel. " * 9).decode()

    body = sent(redactor(Literals("Anabel", encoded[:12])), text_file(encoded))

    masked = base64.b64decode(body["messages"][0]["content"][0]["file"]["file_data"]).decode()
    assert shape_of(masked) == "Write to <PERSON>. " * 9


def test_punycode_is_no_character_set():
    with pytest.raises(GatewayError, match="cannot be checked"):
        sent(redactor(Literals()), text_file("data:text/plain;charset=punycode,bcher-kva"))


def test_an_address_in_one_header_leaves_the_token_in_another():
    headers = {"Authorization": "Bearer sk-1", "X-User": "ana@example.com"}
    body = {"input": "hi", "tools": [{"type": "mcp", "headers": headers}]}

    sent(redactor(Literals("sk-1", "ana@example.com")), body, "responses")

    assert shape_of(json.dumps(body["tools"][0]["headers"])) == json.dumps(
        {"Authorization": "Bearer sk-1", "X-User": "<PERSON>"}
    )


def test_the_many_strings_of_one_text_reach_the_detector_together():
    detector = Literals("Zoë")
    text = json.dumps([f"Zoë\n{row}" for row in range(2000)])

    masked, _ = mask(redactor(detector), text)

    assert [len(texts) for texts in detector.calls] == [2]
    assert shape_of(masked) == text.replace("Zo\\u00eb", "<PERSON>")


@seeded
@given(st.lists(texts, min_size=9, max_size=12), spans)
def test_a_span_across_such_strings_is_restored(strings, reported):
    text = json.dumps([f"{string}\t" for string in strings])

    masked, exchange = mask(redactor(Anywhere(*reported)), text)

    assert len(json.loads(masked)) == len(strings)
    assert streamed(exchange, masked) == text


def test_an_escaped_address_does_not_pass_for_a_credential_or_a_payload():
    escaped = '["ilse\\u0040corp.example"]'
    engine = redactor(Literals("ilse@corp.example"))
    tool = {"type": "mcp", "headers": {"x-user": escaped}}
    turn = {"role": "assistant", "audio": {"data": escaped}}

    bodies = [sent(engine, {"tools": [tool]}, "responses"), sent(engine, {"messages": [turn]})]

    assert "corp.example" not in json.dumps(bodies)
