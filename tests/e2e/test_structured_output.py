import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pydantic
import pytest

from tests.support.conversation import Chat, Messages, Responses, tool
from tests.support.provider import Reply, ToolCall

PERSON = {
    "type": "object",
    "properties": {"email": {"type": "string", "format": "email"}, "age": {"type": "integer"}},
    "required": ["email", "age"],
    "additionalProperties": False,
}
EMAIL = "ilse.varga@example.com"
PROMPT = f"Who is {EMAIL}, aged 41?"
GOOD = '{"email": "a@example.com", "age": 1}'


def formats(schema):
    named = {"name": "person", "schema": schema}
    return {
        Chat: {"response_format": {"type": "json_schema", "json_schema": named}},
        Responses: {"text": {"format": {"type": "json_schema", **named}}},
        Messages: {"output_config": {"format": {"type": "json_schema", "schema": schema}}},
    }


def person(age):
    return lambda request: Reply(json.dumps({"email": request.pseudonyms("EMAIL")[0], "age": age}))


def ask(caller, schema=PERSON, **fields):
    return caller.chat(PROMPT, **formats(schema)[Chat], **fields)


@pytest.fixture
def structured(converse):
    def start(**options):
        return converse(**formats(PERSON)[type(converse())], **options)

    return start


def test_an_answer_is_judged_by_its_restored_values(structured, provider):
    provider.script(person(41))
    assert json.loads(structured().say(PROMPT).text) == {"email": EMAIL, "age": 41}
    assert len(provider.requests) == 1
    assert not re.search(r'"format": ?"email"', provider.wire)


def test_a_schema_failure_gets_one_redacted_retry_with_the_problems(structured, provider):
    provider.script(person("old"), person(41))
    assert json.loads(structured().say(PROMPT).text) == {"email": EMAIL, "age": 41}
    first, second = provider.requests
    assert 'At age: the value is not of type "integer"' in second.prompt
    assert first.pseudonyms("EMAIL") == second.pseudonyms("EMAIL")
    assert EMAIL not in provider.wire


@pytest.mark.parametrize(
    ("replies", "calls"),
    [([Reply("Sure!")], 1), ([person("old"), person("older")], 2), ([person(1.5), Reply("{")], 2)],
    ids=["not-json", "twice-wrong", "wrong-then-not-json"],
)
def test_what_cannot_be_corrected_is_refused(structured, provider, replies, calls):
    provider.script(*replies)
    with pytest.raises((openai.APIStatusError, anthropic.APIStatusError)) as refused:
        structured().say(PROMPT)
    assert refused.value.response.json()["error"]["code"] == "structured_output_invalid"
    assert refused.value.status_code == 502
    assert refused.value.response.headers["x-should-retry"] == "false"
    assert len(provider.requests) == calls


def test_tool_calls_and_streams_pass_as_they_are(structured, provider):
    provider.script(Reply("Looking.", [ToolCall("find", {})]), Reply("not JSON"))
    assert structured(tools=[tool("find")]).say(PROMPT).calls[0].name == "find"
    assert structured(stream=True).say(PROMPT).text == "not JSON"
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("message", "finish"),
    [({"content": '{"ema'}, "length"), ({"content": None, "refusal": "No."}, "stop")],
)
def test_refusals_and_cut_off_answers_pass_as_they_are(caller, provider, message, finish):
    choices = [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}]
    provider.script(Reply(body={"id": "c", "object": "chat.completion", "choices": choices}))
    response = ask(caller)
    assert response.json()["choices"] == choices
    assert response.headers["x-nymgate-structured-output"] == "unchecked"


def test_a_providers_own_refusal_passes(caller, provider):
    provider.script(Reply(status=400))
    response = ask(caller)
    assert (response.status_code, response.json()["error"]["message"]) == (400, "Scripted failure.")


def test_both_calls_are_metered(caller, provider):
    provider.script(person("old"), person(41))
    assert ask(caller).headers["x-nymgate-structured-output"] == "corrected"
    usage = caller.get("/v1/usage").json()
    assert (usage["requests"], usage["total_tokens"]) == (2, 30)


def test_the_sdks_parse_helper_gets_a_value_that_needs_escaping(
    scripted_caller, detector, provider
):
    class Named(pydantic.BaseModel):
        name: str
        age: int | None = pydantic.Field(ge=0)

    def named(age):
        return lambda request: Reply(json.dumps({"name": request.pseudonyms()[0], "age": age}))

    name = 'Ilse "Izzy" Varga'
    detector.names = [name]
    provider.script(named(-1), named(None))
    messages = [{"role": "user", "content": f"Who is {name} again?"}]
    answer = scripted_caller.openai.chat.completions.parse(
        model="openai/test-model", messages=messages, response_format=Named
    )
    assert answer.choices[0].message.parsed == Named(name=name, age=None)
    assert "At age: the value is less than the minimum of 0" in provider.last.prompt
    assert "Izzy" not in provider.wire


def test_a_schema_causes_no_fetch_and_no_file_read(caller, provider, elsewhere, tmp_path):
    file = tmp_path / "schema.json"
    file.write_text("{}")
    elsewhere.default = Reply(body={})
    for address in (f"{elsewhere.url}/schema.json", file.as_uri()):
        for schema in ({"$ref": address}, {"$schema": address}, {"$id": address, "$ref": "b.json"}):
            error = ask(caller, schema).json()["error"]
            assert error["code"] == "invalid_request", schema
            assert error["param"] == "response_format.json_schema.schema"
    assert not elsewhere.requests and not provider.requests


@pytest.mark.parametrize(
    "schema",
    [{"type": "text"}, {"pattern": "("}, "object", {"description": "x" * 2**20}],
    ids=range(4),
)
def test_an_unusable_schema_is_refused_before_anything_is_spent(caller, provider, schema):
    assert ask(caller, schema).status_code == 400
    assert not provider.requests


def test_an_exponential_schema_is_refused_and_holds_up_no_other_tenant(gateway, caller, provider):
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)}
    schema = {"$defs": {**levels, "60": {"type": "string"}}, "$ref": "#/$defs/0"}
    provider.default = Reply(GOOD)
    other = gateway.caller()
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(ask, caller, schema)
        served = 0
        while not slow.done():
            assert ask(other).status_code == 200
            served += 1
            time.sleep(0.02)
    assert "Simplify" in slow.result().json()["error"]["message"]
    assert served > 2
    assert ask(caller).status_code == 200


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"pattern": "^(?=a)(a|aa)+\\1b$"},
        {"pattern": "((a{999}){999}){999}"},
        {"$ref": "#/$defs/0", "$defs": {n: {"$ref": f"#/$defs/{n + 1}"} for n in range(20_000)}},
    ],
    ids=["cycle", "backtracking", "huge-pattern", "deep"],
)
def test_no_schema_brings_the_gateway_down(caller, provider, schema):
    provider.default = Reply(json.dumps("a" * 5000))
    assert ask(caller, schema).status_code in (200, 400, 502)
    provider.default = Reply(GOOD)
    assert ask(caller).status_code == 200
