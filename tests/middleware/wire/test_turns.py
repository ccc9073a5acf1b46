import copy

import pytest

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.routes import APIS
from nymgate_middleware.wire.turns import (
    Ending,
    Said,
    Turn,
    last_user_text,
    read_answer,
    read_stream,
    transcript,
    with_turns,
)


def text(value, kind="text"):
    return {"type": kind, "text": value}


REQUESTS = {
    "chat": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [text("One"), {"type": "image_url"}, text("Two")]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c"}]},
            {"role": "tool", "tool_call_id": "c", "content": "Result"},
        ]
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [text("One", "input_text"), text("Two", "input_text")]},
            {"type": "function_call", "call_id": "c"},
            {"type": "function_call_output", "call_id": "c", "output": "Result"},
        ],
    },
    "messages": {
        "system": [text("Be brief.")],
        "messages": [
            {"role": "user", "content": [text("One"), text("Two")]},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c"}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": "Result"}],
            },
        ],
    },
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_reads_the_same_on_each_api(name):
    body, api = copy.deepcopy(REQUESTS[name]), APIS[name]
    assert last_user_text(body, api) == "One\nTwo"
    said = [("system", "Be brief."), ("user", "One"), ("user", "Two"), ("tool", "Result")]
    assert list(transcript(body, api)) == said
    longer = with_turns(body, api, Turn("assistant", "A"), Turn("user", "B"))
    assert list(transcript(longer, api)) == [*said, ("assistant", "A"), ("user", "B")]
    assert body == REQUESTS[name]


def choice(finish="stop", **message):
    return {"choices": [{"message": {"content": "Hi", **message}, "finish_reason": finish}]}


def response(*items, status="completed"):
    message = {"type": "message", "content": [text("Hi", "output_text")]}
    return {"status": status, "output": [*items, message]}


def message(reason, *blocks):
    return {"stop_reason": reason, "content": [*blocks, text("Hi")]}


ASIDE = {"type": "message", "phase": "commentary", "content": [text("Wait", "output_text")]}
SEARCH = text("Wait"), {"type": "web_search_tool_result", "tool_use_id": "s"}


@pytest.mark.parametrize(
    ("name", "answer", "ending"),
    [
        ("chat", choice(), Ending.COMPLETE),
        ("chat", choice(content=[{"type": "thinking"}, text("Hi")]), Ending.COMPLETE),
        ("chat", choice("length"), Ending.CUT_OFF),
        ("chat", choice("content_filter"), Ending.REFUSAL),
        ("chat", choice(refusal="No."), Ending.REFUSAL),
        ("chat", choice(tool_calls=[{"id": "c"}]), Ending.TOOL_CALL),
        ("responses", response(ASIDE, {"type": "web_search_call"}), Ending.COMPLETE),
        ("responses", response(status="incomplete"), Ending.CUT_OFF),
        ("responses", response(status="queued"), Ending.CUT_OFF),
        ("responses", response({"type": "function_call", "call_id": "c"}), Ending.TOOL_CALL),
        ("messages", message("end_turn", {"type": "thinking", "thinking": "Hm"}), Ending.COMPLETE),
        ("messages", message("end_turn", *SEARCH), Ending.COMPLETE),
        ("messages", message("max_tokens"), Ending.CUT_OFF),
        ("messages", message("pause_turn"), Ending.CUT_OFF),
        ("messages", message("refusal"), Ending.REFUSAL),
        ("messages", message("tool_use"), Ending.TOOL_CALL),
    ],
)
def test_an_answers_text_and_ending(name, answer, ending):
    assert read_answer(answer, APIS[name]) == [Said("Hi", ending)]


def test_a_streams_choices_stay_apart():
    pieces = [(0, "A", None), (1, "B", None), (0, "a", "stop"), (1, "b", "length")]
    events = [
        Event.of({"choices": [{"index": at, "delta": {"content": piece}, "finish_reason": finish}]})
        for at, piece, finish in pieces
    ]
    assert read_stream(events, APIS["chat"]) == [("Aa", Ending.COMPLETE), ("Bb", Ending.CUT_OFF)]


@pytest.mark.parametrize("name", ["responses", "messages"])
def test_a_stream_without_its_end_is_cut_off(name):
    assert read_stream([], APIS[name]) == [Said("", Ending.CUT_OFF)]
