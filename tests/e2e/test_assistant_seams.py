"""/ws, memory, reflection and tools together, with a detector that needs context."""

import json
import re

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.detector import Detector, spans_reply
from tests.support.exchange import Reply, ToolCall
from tests.support.gateway import Gateway, bearer, merged
from tests.support.memory import Person
from tests.support.process import eventually
from tests.support.sockets import MODEL, Socket

# Found only where it follows its label.
LABELLED = re.compile(r"(?<=Name: )Quorra")
CARD = "4111111111111111"
LOOK_UP = ToolCall("look_up", {"name": "pilot"})
PASSED = Reply(json.dumps(dict.fromkeys(("relevance", "completeness", "accuracy", "tone"), 90)))


def find(text):
    names = [[*found.span(), "PERSON", True] for found in LABELLED.finditer(text)]
    return sorted(names + [[*found.span(), "CARD", True] for found in re.finditer(CARD, text)])


@pytest.fixture(scope="module")
def gateway(example_plugin, default_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    (folder / "book.json").write_text(json.dumps({"pilot": "Name: Quorra", "odd": "\ud800"}))
    with Detector() as detector:

        def detect(request):
            reply = spans_reply([find(text) for text in request.json["texts"]])
            reply.delay = 0.05
            return reply

        detector.default = detect
        changes = {
            "redaction": {"sidecar_url": detector.url, "actions": {"CARD": "block"}},
            "plugins": {"phonebook": {"file": "book.json"}},
            "memory": {"enabled": True},
            "reflection": {"enabled": True, "model": MODEL},
            "chat": {"tool_rounds": 2, "history_tokens": 100},
        }
        with Gateway(folder, merged(default_config, changes), example_plugin) as gateway:
            yield gateway


@pytest.fixture(params=["", "?user=ana"], ids=["without memory", "with memory"])
def socket(request, caller):
    with Socket(caller, request.param) as socket:
        yield socket


def history(socket):
    socket.send(type="history")
    return [message["text"] for message in socket.receive()["messages"]]


def test_an_exchange_is_in_the_history_once_when_it_is_done(socket, provider):
    provider.script(Reply("Looking. ", [LOOK_UP]), Reply("Found."), Reply("Yes."))

    assert socket.ask("Who?")[0]["text"] == "Looking. Found."
    assert history(socket) == ["Who?", "Found."]
    socket.ask("Sure?")
    assert history(socket) == ["Who?", "Found.", "Sure?", "Yes."]


def test_an_exchange_that_ends_in_a_tool_call_is_kept(socket, provider):
    provider.default = Reply("Hm.", [LOOK_UP])
    socket.ask("Who?")

    assert history(socket) == ["Who?", "Hm."]


def test_a_value_from_a_tool_stays_masked_in_later_messages(socket, provider):
    provider.script(
        Reply("Looking. ", [LOOK_UP]),
        lambda request: Reply(f"It is {request.pseudonyms('PERSON')[0]}."),
        Reply("Yes."),
    )

    assert socket.ask("Who?")[0]["text"] == "Looking. It is Quorra."
    assert socket.ask("Sure?")[0]["text"] == "Yes."
    assert "Quorra" not in provider.wire


def test_a_tool_result_that_is_no_unicode_does_not_drop_the_socket(socket, provider):
    provider.script(Reply(None, [ToolCall("look_up", {"name": "odd"})]), Reply("Odd."))

    assert socket.ask("Who?")[0]["text"] == "Odd."


def test_only_the_newest_exchanges_that_fit_go_to_the_model(caller, provider):
    provider.default = Reply("Noted.")
    with Socket(caller) as socket:
        for letter in "abcd":
            socket.ask(letter * 150)

        assert len(history(socket)) == 8
    sent = [message["content"][0] for message in provider.last.json["messages"]]
    assert sent == ["b", "N", "c", "N", "d"]


def test_a_socket_can_opt_into_reflection(caller, provider):
    provider.script(Reply("The answer."), PASSED)
    with Socket(caller, "?reflect=on") as socket:
        assert socket.ask("Hi")[0]["text"] == "The answer."

    assert "response_format" in provider.last.json


def test_the_judge_gets_no_value_that_the_call_masked(caller, provider):
    function = {"name": "note", "arguments": json.dumps({"text": "Name: Quorra"})}
    messages = [
        {"role": "user", "content": "Note the pilot."},
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": "Noted Quorra."},
    ]
    provider.script(Reply("Done."), PASSED)

    answer = caller.chat("", messages=messages, headers={"x-nymgate-reflect": "on"})

    assert answer.headers["x-nymgate-reflection"] == "passed"
    assert "Quorra" not in provider.wire


def test_a_blocked_value_in_memory_is_left_out_and_refuses_no_call(caller, provider):
    ana = Person(caller, provider)
    ana.say("Invent a card number.", "one", f"Try {CARD}.")

    prompt = ana.say("Which card?", "one").prompt

    assert "Invent a card number." in prompt and CARD not in provider.wire


def test_a_user_has_one_name_on_the_socket_and_the_admin_plane(caller, provider):
    zoe = Person(caller, provider, "Zoë")
    as_utf8 = zoe.user.encode().decode("latin-1")
    with Socket(caller, additional_headers=bearer(caller.key) | {"x-nymgate-user": as_utf8}) as s:
        s.ask("Hello")

    assert [session["user"] for session in zoe.listed("/sessions")] == ["Zoë"]


def test_names_that_are_not_utf8_are_refused_and_not_merged(caller, provider):
    answer = Person(caller, provider, "Zoë".encode("latin-1")).post("Hello", "one")
    with pytest.raises(InvalidStatus) as refused:
        Socket(caller, "?user=Zo%EB")

    assert answer.status_code == refused.value.response.status_code == 400
    assert "UTF-8" in answer.text


def test_a_stop_lets_a_message_finish_its_tool_rounds(gateway, socket, caller, provider):
    provider.script(Reply("Looking. " * 3, [LOOK_UP], gap=0.2), Reply("Found."))
    socket.send(type="message", text="Who?", model=MODEL)
    assert socket.receive()["type"] == "message_chunk"

    gateway.process.terminate()
    try:
        eventually(lambda: gateway.http.get("/readyz").status_code == 503)
        with pytest.raises(InvalidStatus, match="503"):
            Socket(caller)
        while (frame := socket.receive())["type"] == "message_chunk":
            pass

        assert frame["text"].endswith("Found.")
        assert gateway.process.wait(15) == 0
    finally:
        gateway.restart()
