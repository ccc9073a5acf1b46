"""Answers that bend the protocol, and that the official clients still read."""

import json

import pytest

from tests.support.provider import Reply

ADDRESS = "ilse.varga@example.com"


def chunk(text, finish_reason=None):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'id': 'x', 'choices': [choice]})}\n\n"


def streamed(caller):
    messages = [{"role": "user", "content": ADDRESS}]
    stream = caller.openai.chat.completions.create(
        model="openai/test-model", messages=messages, stream=True
    )
    return "".join(part.choices[0].delta.content for part in stream)


@pytest.mark.parametrize("end", ["data: [DONE]", "data: [DONE]\n", "data: [DONE]\r\n"])
def test_the_last_event_needs_no_blank_line(caller, provider, end):
    provider.script(Reply(events=[chunk("Hello"), chunk("", "stop"), end]))

    assert streamed(caller) == "Hello"


def test_an_event_cut_short_is_an_error(caller, provider):
    provider.script(Reply(events=[chunk("Hello"), chunk("more")[:30]]))

    answer = caller.chat("hi", stream=True).text

    assert [line[:12] for line in answer.split("\n\n")] == ['data: {"id":', "event: error", ""]


def test_half_a_character_does_not_stop_a_stream_being_restored(caller, provider):
    def answer(request):
        pieces = [chunk(request.prompt[:9]), chunk(request.prompt[9:] + " \ud83d", "length")]
        return Reply(events=[*pieces, "data: [DONE]\n\n"])

    provider.script(answer)

    assert streamed(caller) == f"{ADDRESS} \ufffd"


def test_half_a_character_does_not_stop_an_answer_being_restored(caller, provider):
    def answer(request):
        message = {"role": "assistant", "content": request.prompt + " \ud83d"}
        return Reply(body=json.dumps({"choices": [{"message": message}]}))

    provider.script(answer)

    assert caller.chat(ADDRESS).json()["choices"][0]["message"]["content"] == f"{ADDRESS} \ufffd"


def test_an_impossible_retry_date_is_ignored(caller, provider):
    provider.script(Reply(status=400, headers={"retry-after": "Sat, 02 Jan 99999 00:00:00 GMT"}))

    assert caller.chat("hi").status_code == 400
