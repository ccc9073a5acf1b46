"""Answers that bend the protocol, and that the official clients still read."""

import json

import pytest

from tests.support.accounts import usage
from tests.support.exchange import Reply, frame
from tests.support.samples import RESPONSES, body_for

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


@pytest.mark.parametrize("cut", [9, 99], ids=["beside a pseudonym", "alone"])
def test_half_a_character_does_not_stop_a_stream_being_restored(caller, provider, cut):
    def answer(request):
        pieces = [chunk(request.prompt[:cut]), chunk(request.prompt[cut:] + " \ud83d", "length")]
        return Reply(events=[*pieces, "data: [DONE]\n\n"])

    provider.script(answer)

    assert streamed(caller) == f"{ADDRESS} \ufffd"


def test_half_a_character_does_not_stop_an_answer_being_restored(caller, provider):
    def answer(request):
        message = {"role": "assistant", "content": request.prompt + " \ud83d"}
        return Reply(body=json.dumps({"choices": [{"message": message}]}))

    provider.script(answer)

    assert caller.chat(ADDRESS).json()["choices"][0]["message"]["content"] == f"{ADDRESS} \ufffd"


def test_half_a_character_does_not_lose_a_stored_response(caller, provider):
    message = {"type": "message", "content": [{"type": "output_text", "text": "Cut: 😀"}]}
    response = {"id": f"resp_{caller.key_id}", "object": "response", "output": [message]}
    whole = json.dumps(response, ensure_ascii=False).encode()
    provider.script(
        Reply(body=whole.replace("😀".encode(), "😀".encode()[:2])), Reply(body=response)
    )

    caller.post(RESPONSES, body_for(RESPONSES, "Hi")).raise_for_status()

    assert caller.get(f"{RESPONSES}/{response['id']}").status_code == 200


def test_half_a_character_does_not_lose_the_usage_beside_it(caller, provider):
    message = {"type": "message", "content": [{"type": "output_text", "text": "Cut: \ud83d"}]}
    response = {"output": [message], "usage": {"input_tokens": 700, "output_tokens": 30}}
    delta = {"type": "response.output_text.delta", "delta": "Cut: "}
    end = json.dumps({"type": "response.incomplete", "response": response})
    provider.script(Reply(events=[frame(delta), f"event: response.incomplete\ndata: {end}\n\n"]))

    caller.post(RESPONSES, body_for(RESPONSES, "Hi", stream=True)).raise_for_status()

    assert usage(caller)["total_tokens"] == 730


def test_half_a_character_may_open_a_stream_or_be_translated(api, caller, provider):
    pieces = [chunk("\ud83d"), chunk(" and on"), chunk("", "stop")]
    provider.script(Reply(events=[*pieces, "data: [DONE]\n\n"]))

    answer = caller.post(
        api.path, body_for(api.path, "Hi", model="mistral/test-model", stream=True)
    )

    assert " and on" in answer.text
    assert "event: error" not in answer.text


def test_half_a_character_does_not_stop_a_whole_answer_being_translated(api, caller, provider):
    choice = {"message": {"role": "assistant", "content": "Cut: 😀"}, "finish_reason": "length"}
    whole = json.dumps({"choices": [choice]}, ensure_ascii=False).encode()
    provider.script(Reply(body=whole.replace("😀".encode(), "😀".encode()[:2])))

    answer = caller.post(api.path, body_for(api.path, "Hi", model="mistral/test-model"))

    assert answer.status_code == 200
    assert "Cut: " in answer.text


def test_an_impossible_retry_date_is_ignored(caller, provider):
    provider.script(Reply(status=400, headers={"retry-after": "Sat, 02 Jan 99999 00:00:00 GMT"}))

    assert caller.chat("hi").status_code == 400


@pytest.mark.parametrize("index", ["[]", "{}"])
def test_an_index_that_is_no_number_is_the_provider_s_fault(caller, provider, index):
    odd = chunk("b").replace('"index": 0', f'"index": {index}')
    provider.script(Reply(events=[chunk("a"), odd, "data: [DONE]\n\n"]))

    assert '"code":"upstream_error"' in caller.chat(ADDRESS, stream=True).text
