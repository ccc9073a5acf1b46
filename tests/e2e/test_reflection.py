import json

import pytest

from tests.support.conversation import tool
from tests.support.provider import Reply, ToolCall

ON = {"X-Nymgate-Reflect": "on"}
EMAIL = "ilse.varga@example.com"


@pytest.fixture(scope="module")
def gateway(new_gateway):
    changes = {"reflection": {"enabled": True, "model": "mistral/judge", "timeout": 2}}
    with new_gateway(changes) as gateway:
        yield gateway


def verdict(score, criticism="Too terse.", **marks):
    scores = dict.fromkeys(("relevance", "completeness", "accuracy", "tone"), score) | marks
    return Reply(json.dumps({"criticism": criticism, **scores}))


def outcome(response):
    headers = response.headers
    text = response.json()["choices"][0]["message"]["content"]
    return text, headers["x-nymgate-reflection"], headers["x-nymgate-reflection-score"]


def test_a_poor_answer_is_written_again_and_nothing_leaks(converse, provider, stream):
    def naming(text):
        return lambda request: Reply(text.format(request.pseudonyms("EMAIL")[0]))

    def critical(request):
        return verdict(30, f"Say more about {request.pseudonyms('EMAIL')[0]}.")

    provider.script(naming("Try {}."), critical, naming("Do write to {}."), verdict(90))
    answer = converse(stream=stream, extra_headers=ON).say(f"How do I reach {EMAIL}?")
    assert answer.text == f"Do write to {EMAIL}."
    _, judged, again, judged_again = provider.requests
    assert judged.json["model"] == "judge"
    assert "How do I reach EMAIL_" in judged.text and "Try EMAIL_" in judged.text
    assert "Say more about EMAIL_" in again.text
    assert "Do write to EMAIL_" in judged_again.text
    assert EMAIL not in provider.wire


def test_a_good_answer_goes_out_as_it_is(converse, provider, stream):
    provider.script(Reply("The first answer."), verdict(70))
    assert converse(stream=stream, extra_headers=ON).say("Hi").text == "The first answer."
    assert len(provider.requests) == 2


def test_tool_calls_are_not_judged_and_their_results_are_masked(converse, provider, stream):
    provider.script(Reply(tool_calls=[ToolCall("find", {})]), Reply("Found."), verdict(80))
    conversation = converse(stream=stream, tools=[tool("find")], extra_headers=ON)
    [call] = conversation.say("Find her.").calls
    assert len(provider.requests) == 1
    assert conversation.report(call, f"She is at {EMAIL}").text == "Found."
    assert "She is at EMAIL_" in provider.last.text
    assert EMAIL not in provider.wire


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ([verdict(85)], ("One", "passed", "85")),
        ([Reply(f"```json\n{verdict(85).text}\n```")], ("One", "passed", "85")),
        ([Reply(status=400), verdict(85)], ("One", "passed", "85")),
        ([verdict(100, accuracy=20), Reply("Two"), verdict(90)], ("Two", "regenerated", "90")),
        ([verdict(40), Reply("Two"), verdict(50)], ("Two", "regenerated", "50")),
        ([verdict(40), Reply("Two"), verdict(0)], ("One", "kept", "40")),
        ([verdict(40), Reply(status=400)], ("One", "kept", "40")),
        ([verdict(40), Reply("Two"), Reply("Fine.")], ("One", "kept", "40")),
        ([verdict(40), verdict(40)], ("One", "kept", "40")),
        ([Reply("Looks fine.")], ("One", "unscored", "unscored")),
        ([verdict(400)], ("One", "unscored", "unscored")),
        ([Reply(delay=30)], ("One", "unscored", "unscored")),
    ],
)
def test_the_better_answer_is_sent_with_its_score(caller, provider, rest, expected):
    provider.script(Reply("One"), *rest)
    response = caller.chat("Hi", headers=ON)
    assert outcome(response) == expected
    assert response.headers["x-nymgate-served-by"] == "openai/test-model"
    assert len(provider.requests) == 1 + len(rest)


def test_a_judge_that_is_down_leaves_the_answer_unscored(caller, provider):
    provider.script(Reply("One"))
    provider.default = Reply(status=500)
    assert outcome(caller.chat("Hi", headers=ON)) == ("One", "unscored", "unscored")


def test_every_call_is_metered(caller, provider):
    provider.script(Reply("One"), verdict(10), Reply("Two"), verdict(90))
    caller.chat("Hi", headers=ON)
    assert caller.get("/v1/usage").json()["total_tokens"] == 4 * 15


def test_a_second_answer_is_held_to_the_requests_schema(caller, provider):
    wanted = {"type": "json_schema", "json_schema": {"name": "n", "schema": {"type": "integer"}}}
    provider.script(Reply("1"), verdict(10), Reply("Certainly: 2"))
    assert outcome(caller.chat("Hi", headers=ON, response_format=wanted)) == ("1", "kept", "10")


def test_a_held_stream_that_is_cut_is_an_error(converse, provider):
    provider.default = Reply("A long answer that is never finished.", die_after=6)
    with pytest.raises(Exception, match=r"502.*closed the connection"):
        converse(stream=True, extra_headers=ON).say("Hi")


def test_only_calls_that_opt_in_are_judged(caller, provider):
    for headers in ({}, {"X-Nymgate-Reflect": "OFF"}):
        assert "x-nymgate-reflection" not in caller.chat("Hi", headers=headers).headers
    assert caller.chat("Hi", headers={"X-Nymgate-Reflect": "maybe"}).status_code == 400
    assert len(provider.requests) == 2


def test_the_default_judge_is_the_pipeline_tier_and_auto_keeps_its_task(start_gateway, provider):
    changes = {
        "reflection": {"enabled": True},
        "tiers": {"pipeline": ["openai/cheap"], "answer": ["openai/large"]},
        "tasks": {"summarization": ["openai/brief"]},
    }
    caller = start_gateway(changes).caller()
    provider.script(Reply("One"), verdict(10), Reply("Two"), verdict(90))
    assert outcome(caller.chat("Summarise this.", "auto", ON)) == ("Two", "regenerated", "90")
    assert [request.json["model"] for request in provider.requests] == ["brief", "cheap"] * 2


def test_it_is_off_by_default(start_gateway, provider):
    response = start_gateway().caller().chat("Hi", headers=ON)
    assert response.status_code == 200 and "x-nymgate-reflection" not in response.headers
    assert len(provider.requests) == 1
