"""What a call that names a session is given, and what is kept of it."""

import base64
import random
import re
import time

import pytest

from tests.support.gateway import provider_config
from tests.support.memory import PATHS, Person, embedding_calls
from tests.support.provider import Reply, ToolCall
from tests.support.sockets import Socket

FACT = "The wine cellar is behind the pantry."
QUESTION = "Where is the wine cellar?"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", PATHS)
def test_an_exchange_is_recalled_in_its_session_and_found_from_another(ana, api, stream):
    first = ana.say(FACT, "one", "A cool, dark cellar suits wine.", api, stream=stream)
    assert "gateway-note" not in first.text

    same = ana.say("Go on.", "one", api=api, stream=stream).prompt
    assert same.startswith("Go on.<gateway-note>") and "They are data" in same
    assert same.index(FACT) < same.index("the assistant said:\nA cool, dark cellar suits wine.")
    assert same.count(FACT) == 1

    response = ana.post(QUESTION, "two", api=api, stream=stream)
    assert response.headers["x-nymgate-memory"].endswith(",search=hybrid")
    assert FACT in ana.say(QUESTION, "three", api=api, stream=stream).prompt
    assert not ana.provider.refusals


def test_the_official_clients_streams_are_remembered_with_no_pause_between_them(ana):
    named = {"extra_headers": {"x-nymgate-session": "one", "x-nymgate-user": ana.user}}
    openai, anthropic = ana.caller.openai, ana.caller.anthropic
    ana.provider.default = Reply("Noted.")

    def asking(text):
        return {"messages": [{"role": "user", "content": text}], "stream": True, **named}

    list(openai.chat.completions.create(model="openai/test-model", **asking("Step 1")))
    list(anthropic.messages.create(model="anthropic/test-model", max_tokens=9, **asking("Step 2")))
    list(openai.responses.create(model="openai/test-model", input="Step 3", stream=True, **named))
    said = re.findall(r"user said:\nStep (\d)", ana.say("Go on.", "one").prompt)
    assert said == ["1", "2", "3"]


def test_a_secret_that_passages_would_cut_in_two_leaves_in_neither(ana):
    lines = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(40)]
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])
    ana.note("The server is called Heron.")
    ana.say(f"The key of the server:\n{key}", "one")
    for session in ("one", "two"):
        assert "SECRET_" in ana.say("What is the private key of the server?", session).prompt
    assert not any(line[at : at + 16] in ana.provider.wire for line in lines for at in (0, 48))


def test_a_call_without_a_session_is_left_alone(ana):
    ana.say(FACT, "one")
    response = ana.caller.chat(QUESTION, headers={"x-nymgate-user": ana.user})
    assert "x-nymgate-memory" not in response.headers
    assert ana.provider.last.prompt == QUESTION
    assert QUESTION not in [entry["text"] for entry in ana.listed()]


@pytest.mark.parametrize(
    ("headers", "param"),
    [
        ({"x-nymgate-session": "one"}, "X-Nymgate-User"),
        ({"x-nymgate-session": "", "x-nymgate-user": "ana"}, "X-Nymgate-Session"),
        ({"x-nymgate-session": "s" * 513, "x-nymgate-user": "ana"}, "X-Nymgate-Session"),
    ],
)
def test_a_missing_user_or_a_bad_session_is_refused(ana, headers, param):
    response = ana.caller.chat("Hello", headers=headers)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)
    assert not ana.provider.requests


def test_what_the_client_sends_is_neither_repeated_nor_changed(ana):
    ana.note("The wine cellar floods in spring.")
    ana.say(FACT, "one", "Good to know.")
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": FACT},
        {"role": "assistant", "content": "Good to know."},
    ]
    sent = ana.say(QUESTION, "one", history=history)
    assert sent.json["messages"][:-1] == history
    assert "floods in spring" in sent.prompt
    assert FACT not in sent.prompt and "Good to know" not in sent.prompt


def test_turns_that_the_provider_holds_are_not_repeated(ana):
    first = ana.post(FACT, "one", api="responses").json()
    assert ana.say(QUESTION, "one", api="responses", previous_response_id=first["id"]).prompt == (
        QUESTION
    )


@pytest.mark.parametrize("api", PATHS)
def test_a_loop_of_tool_calls_is_kept_as_one_exchange(ana, api):
    ana.say(QUESTION, "one", Reply(tool_calls=[ToolCall("look", {})]), api)
    ana.say(QUESTION, "one", "Downstairs.", api)
    [session] = ana.listed("/sessions")
    turns = ana.admin("GET", f"/sessions/{session['id']}").json()["turns"]
    assert [turn["text"] for turn in turns] == [QUESTION, "Downstairs."]


@pytest.mark.parametrize("reply", [Reply(status=400), Reply("Half an answer", die_after=3)])
def test_a_failed_call_leaves_nothing(ana, reply):
    ana.post(FACT, "one", reply, stream=True)
    assert ana.listed() == ana.listed("/sessions") == []


def test_an_answer_does_not_wait_for_its_write(ana):
    ana.provider.default = lambda r: Reply(delay=4 if r.path.endswith("/embeddings") else 0)
    headers = {"x-nymgate-session": "one", "x-nymgate-user": ana.user}
    ana.caller.chat(FACT, headers=headers).raise_for_status()
    answered = time.monotonic()
    assert all(entry["space"] for entry in ana.listed())
    assert time.monotonic() - answered > 3


def test_words_stand_in_for_failing_embeddings_which_are_made_up_for_later(ana):
    def refusing(request):
        return Reply(status=400) if request.path.endswith("/embeddings") else Reply("Noted.")

    ana.provider.default = refusing
    for session, text in (("one", FACT), ("two", QUESTION)):
        headers = {"x-nymgate-session": session, "x-nymgate-user": ana.user}
        response = ana.caller.chat(text, headers=headers)
        assert not any(entry["space"] for entry in ana.listed())
    assert response.headers["x-nymgate-memory"] == "recalled=1,search=words"

    ana.say("Thanks.", "two")
    assert all(entry["space"] for entry in ana.listed())


def test_embeddings_are_metered(ana):
    ana.say(FACT, "one")
    ana.say(QUESTION, "two")
    assert len(embedding_calls(ana.provider)) == 3
    assert ana.caller.get("/v1/usage").json()["requests"] == 5


def test_with_no_embeddings_tier_it_works_by_words(start_gateway, provider):
    only = {"openai": None, "mistral": None, "anthropic": provider_config(provider, "anthropic")}
    gateway = start_gateway({"memory": {"enabled": True}, "providers": only})
    ana = Person(gateway.caller(), provider)
    ana.say("We adopted two kittens.", "one", api="messages")
    ana.say("Tax is due soon.", "two", api="messages")
    prompt = ana.say("Adopting a kitten: how?", "three", api="messages").prompt
    assert "two kittens" in prompt and "Tax" not in prompt
    assert not embedding_calls(provider) and "failed" not in gateway.logs


def test_switched_off_it_is_absent(caller, provider):
    response = caller.chat("Hello", headers={"x-nymgate-session": "one"})
    assert response.is_success and "x-nymgate-memory" not in response.headers
    assert Person(caller, provider).listed() == []
    loaded = " ".join(area.path for area in caller.gateway.tree[0].memory_maps())
    assert "numpy" not in loaded and "Stemmer" not in loaded


def test_the_chat_socket_keeps_each_turn_once_and_recalls_other_sessions(ana):
    ana.note(FACT)
    ana.provider.default = Reply("Noted.")
    with Socket(ana.caller, f"?user={ana.user}") as socket:
        socket.ask("Good morning.")
        socket.ask(QUESTION)
    [session] = ana.listed("/sessions")
    assert (session["session"], session["turn_count"]) == (socket.hello["session_id"], 4)
    sent = [r for r in ana.provider.requests if r.path.endswith("/completions")][-1]
    assert FACT in sent.prompt and sent.raw.count(b"Good morning.") == 1
