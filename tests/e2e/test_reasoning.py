"""Signed reasoning survives a long session, because earlier turns go out as they did before."""

from itertools import pairwise

import pytest

from tests.support.conversation import Messages, Responses, tool
from tests.support.exchange import Reply, ToolCall, strings
from tests.support.samples import EMAIL, LETTER, NAME, OTHER_EMAIL, OTHER_NAME

INVENTED = "Margaret Thornbury"
TOOLS = [tool("look_up", who={"type": "string"})]
RESPELLINGS = [str, str.upper, str.lower, str.capitalize, lambda name: name.replace("_", r"\_")]


def turns(request):
    return request.json.get("messages") or request.json["input"]


def reasoned(respell, word="A"):
    def reply(request):
        person = respell(request.pseudonyms("PERSON")[0])
        return Reply(
            f"{word}: I ask {INVENTED} about {person}.",
            [ToolCall("look_up", {"who": f"{word} {person}"})],
            thinking=f"{word}: {INVENTED} may know {person}.",
        )

    return reply


def thoughts(request):
    return [text for text in strings(request.json) if " may know " in text]


@pytest.mark.parametrize("words", ["ABCDE", "AAAAA"], ids=["varied", "alike once restored"])
def test_earlier_turns_go_out_identically_over_many_turns(api, caller, provider, stream, words):
    script = list(zip(RESPELLINGS, words, strict=True))
    provider.script(*(reasoned(*step) for step in script), Reply("Done."))
    conversation = api(caller, stream=stream, tools=TOOLS)

    answer = conversation.say(LETTER)
    for number, word in enumerate(words):
        assert answer.text == f"{word}: I ask {INVENTED} about {NAME}."
        assert answer.calls[0].arguments == {"who": f"{word} {NAME}"}
        answer = conversation.report(answer.calls[0], f"Record {number}: {NAME}, {OTHER_EMAIL}")

    assert answer.text == "Done."
    assert not provider.refusals
    for earlier, later in pairwise(provider.requests):
        assert turns(later)[: len(turns(earlier))] == turns(earlier)
    person = provider.requests[0].pseudonyms("PERSON")[0]
    for respell, word in script:
        assert f"{word}: I ask {INVENTED} about {respell(person)}." in strings(provider.last.json)
    if api in (Messages, Responses):
        assert thoughts(provider.last) == [
            f"{word}: {INVENTED} may know {respell(person)}." for respell, word in script
        ]
    assert "varga" not in provider.wire.lower()


def test_a_value_found_later_is_not_masked_backwards_past_signed_thinking(caller, provider):
    provider.script(Reply(f"Try {OTHER_NAME}.", thinking="Somebody may know it."))
    conversation = Messages(caller)

    conversation.say("Who could help with the audit?")
    conversation.say(f"Good, my colleague {OTHER_NAME} is in today.")

    assert not provider.refusals
    assert thoughts(provider.last) == ["Somebody may know it."]
    assert OTHER_NAME not in provider.last.prompt


def test_a_session_with_signed_thinking_goes_on_after_a_restart(start_gateway, provider):
    gateway = start_gateway()
    provider.script(reasoned(str.upper), Reply("Done."), Reply("Done."))
    conversation = Messages(gateway.caller(), tools=TOOLS)
    [call] = conversation.say(LETTER).calls

    gateway.restart()

    assert conversation.report(call, "Found.").text == "Done."
    assert not provider.refusals
    assert len(thoughts(provider.last)) == 1
    assert "varga" not in provider.wire.lower()


def test_a_rejected_prefix_is_retried_once_without_the_thinking(caller, provider, stream):
    provider.script(Reply("Hello.", thinking="Nobody may know it."))
    conversation = Messages(caller, stream=stream, system="Be brief.")
    conversation.say("Hello")
    conversation.options["system"] = "Be thorough."

    assert conversation.say(LETTER).text == LETTER
    _, rejected, retried = provider.requests
    assert (len(thoughts(rejected)), len(thoughts(retried))) == (1, 0)


@pytest.mark.parametrize(
    ("api", "turn"),
    [
        (
            Messages,
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": f"Ask {EMAIL}.", "signature": "c2lnbmVk"},
                    {"type": "text", "text": "Hello."},
                ],
            },
        ),
        (Responses, {"type": "reasoning", "summary": [{"type": "summary_text", "text": EMAIL}]}),
    ],
    ids=["messages", "responses"],
)
def test_reasoning_that_the_gateway_never_relayed_is_scanned(caller, provider, api, turn):
    conversation = api(caller)
    conversation.history += [{"role": "user", "content": "Hello"}, turn]

    assert conversation.say("Go on.").text == "Go on."
    assert EMAIL not in provider.wire


def test_a_known_signature_does_not_carry_edited_thinking(caller, provider):
    provider.script(Reply("Hello.", thinking="A greeting."))
    conversation = Messages(caller)
    conversation.say("Hello")
    conversation.history[1]["content"][0]["thinking"] = f"Ask {EMAIL}."

    conversation.say("Go on.")

    assert EMAIL not in provider.wire


def test_a_trusted_providers_answer_is_scanned_when_it_goes_elsewhere(start_gateway, provider):
    caller = start_gateway({"providers": {"mistral": {"trusted": True}}}).caller()
    provider.script(Reply(f"The owner is {OTHER_EMAIL}."))
    conversation = Messages(caller, "mistral/test-model")
    conversation.say("Who owns it?")
    conversation.options["model"] = "anthropic/test-model"

    conversation.say("Write to them.")

    assert OTHER_EMAIL not in provider.last.text
