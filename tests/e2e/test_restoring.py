"""Answers get their values back, however they are cut, and only their own values."""

import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.conversation import APIS, Chat, tool
from tests.support.detector import spans_reply
from tests.support.dialects.chat import chat
from tests.support.exchange import PSEUDONYM, Reply, ToolCall
from tests.support.samples import EMAIL, JSON_FORMATS, LETTER, NAME, body_for, user

AWKWARD = 'Ilse "Izzy" Varga'
TOOLS = [tool("greet", who={"type": "string"})]


def greeting(**delivery):
    def reply(request):
        [who] = request.pseudonyms()
        return Reply(f"Für {who}", [ToolCall("greet", {"who": who})], **delivery)

    return reply


def test_a_value_with_quotes_survives_every_cut(api, scripted_caller, detector, provider):
    detector.names = [AWKWARD]
    single_cuts = [{"cuts": [offset]} for offset in range(1, len('{"who": "PERSON_k3x9q2mf"}'))]

    for delivery in [{"cuts": 1, "write_size": 1}, *single_cuts]:
        provider.script(greeting(**delivery))
        answer = api(scripted_caller, stream=True, tools=TOOLS).say(f"Greet {AWKWARD} now.")

        assert answer.text == f"Für {AWKWARD}", delivery
        assert answer.calls[0].arguments == {"who": AWKWARD}, delivery
    assert "Izzy" not in provider.wire


def test_interleaved_choices_are_each_restored(caller, provider):
    provider.script(Reply(cuts=3))
    texts = ["", "", ""]

    for chunk in caller.openai.chat.completions.create(
        model="openai/test-model", messages=[user(LETTER)], n=3, stream=True
    ):
        for choice in chunk.choices:
            texts[choice.index] += choice.delta.content or ""

    assert texts == [LETTER] * 3


def test_events_without_white_space_arrive_as_they_are_sent(api, caller, provider):
    provider.script(Reply("zq0-" * 20, cuts=4, gap=0.1))

    with caller.stream(api.path, body_for(api.path, LETTER, stream=True)) as response:
        arrivals = [time.monotonic() for line in response.iter_lines() if '"zq0-"' in line]

    assert len(arrivals) == 20
    first = sum(sent < arrivals[0] for sent in provider.last.sent_at)
    sent_by_then = [sum(sent < arrival for sent in provider.last.sent_at) for arrival in arrivals]
    assert first <= {"Chat": 3, "Messages": 4, "Responses": 6}[api.__name__]
    # The provider may get one event ahead on a busy machine, and no further.
    assert all(count - index <= first + 1 for index, count in enumerate(sent_by_then))


def test_text_that_only_looks_like_the_start_of_a_pseudonym_is_not_lost(api, caller, provider):
    provider.script(lambda request: Reply(f"It ends on {request.pseudonyms()[0][:-2]}"))

    answer = api(caller, stream=True).say(LETTER)

    assert answer.text == f"It ends on {provider.last.pseudonyms()[0][:-2]}"


@pytest.mark.parametrize(
    "respell",
    [str.upper, str.lower, str.capitalize, lambda pseudonym: pseudonym.replace("_", r"\_")],
    ids=["upper", "lower", "capitalised", "markdown"],
)
def test_a_respelt_pseudonym_is_restored(caller, provider, stream, respell):
    provider.script(lambda request: Reply(f"Hi **{respell(request.pseudonyms()[0])}**!", cuts=2))

    assert Chat(caller, stream=stream).say(LETTER).text == f"Hi **{NAME}**!"


def test_overlapping_spans_become_one_pseudonym(scripted_caller, detector, provider):
    text = "Ask Ilse Varga-K today."
    spans = [[4, 14, "PERSON", True], [4, 14, "PERSON", True], [7, 16, "PERSON", True]]
    detector.script(
        lambda request: spans_reply([spans if t == text else [] for t in request.json["texts"]])
    )

    assert Chat(scripted_caller).say(text).text == text
    assert PSEUDONYM.sub("<>", provider.last.prompt) == "Ask <> today."


def test_a_name_inside_another_word_is_left_alone(scripted_caller, detector, provider, stream):
    detector.names = ["Ana", "Anabel"]
    text = "Ana gave Anabel a banana."

    assert Chat(scripted_caller, stream=stream).say(text).text == text
    ana, anabel = provider.last.pseudonyms()
    assert provider.last.prompt == f"{ana} gave {anabel} a banana."


@pytest.mark.parametrize("same_tenant", [True, False], ids=["colleague", "stranger"])
def test_another_keys_pseudonym_is_never_restored(gateway, caller, provider, stream, same_tenant):
    caller.chat(f"Write to {EMAIL} today.")
    [pseudonym] = provider.last.pseudonyms()
    other = gateway.caller(caller.tenant_id if same_tenant else None)
    provider.script(Reply(f"It is {pseudonym}."))

    unasked = Chat(other, stream=stream).say("Who was it?")
    asked = Chat(other, stream=stream).say(f"Who is {pseudonym}?")

    assert unasked.text == f"It is {pseudonym}."
    assert asked.text == f"Who is {pseudonym}?"


def citing(request):
    person, email = request.pseudonyms()
    call = ToolCall("greet", {"who": person})
    return Reply(f"Both {person} and {email} read the news.", [call], cited=[email, "the news"])


def cited_parts(text, notes):
    return [text[note["start_index"] : note["end_index"]] for note in notes]


def test_chat_annotations_point_at_the_restored_text(caller, provider, stream):
    provider.script(citing)

    answer = caller.openai.chat.completions.create(
        model="openai/test-model", messages=[user(LETTER)], stream=stream
    )

    parts = (
        [choice.delta.to_dict() for chunk in answer for choice in chunk.choices]
        if stream
        else [answer.choices[0].message.to_dict()]
    )
    text = "".join(part.get("content") or "" for part in parts)
    notes = [note["url_citation"] for part in parts for note in part.get("annotations", [])]
    assert cited_parts(text, notes) == [EMAIL, "the news"]
    assert notes[0]["title"] == f"About {EMAIL}"


def test_an_annotation_without_its_wrapper_moves_too_in_both_directions(caller, provider):
    def answer(request):
        email = request.prompt
        note = {"title": email, "start_index": len(email) + 1, "end_index": len(email) + 5}
        message = {"role": "assistant", "content": f"{email} news", "annotations": [note]}
        return Reply(body={"choices": [{"message": message}]})

    provider.script(answer)

    message = caller.chat(EMAIL).json()["choices"][0]["message"]
    caller.post(Chat.path, body_for(Chat.path, EMAIL) | {"messages": [user(EMAIL), message]})

    for said in (message, provider.last.json["messages"][1]):
        assert cited_parts(said["content"], said["annotations"]) == ["news"]


def test_every_responses_event_that_repeats_text_is_restored(caller, provider):
    provider.script(citing)
    text = f"Both {NAME} and {EMAIL} read the news."

    answer = caller.openai.responses.create(
        model="openai/test-model", input=LETTER, instructions=LETTER, stream=True
    )

    events = [event.to_dict() for event in answer]

    def named(name):
        return [event for event in events if event["type"] == f"response.{name}"]

    assert not PSEUDONYM.search(json.dumps(events))
    assert "".join(event["delta"] for event in named("output_text.delta")) == text
    assert named("output_text.done")[0]["text"] == text
    assert json.loads(named("function_call_arguments.done")[0]["arguments"]) == {"who": NAME}
    assert named("created")[0]["response"]["instructions"] == LETTER
    added = [event["annotation"] for event in named("output_text.annotation.added")]
    assert cited_parts(text, added) == [EMAIL, "the news"]
    for part in (
        named("content_part.done")[0]["part"],
        named("output_item.done")[0]["item"]["content"][0],
        named("completed")[0]["response"]["output"][0]["content"][0],
    ):
        assert part["text"] == text
        assert cited_parts(text, part["annotations"]) == [EMAIL, "the news"]
    numbers = [event["sequence_number"] for event in events]
    assert numbers == sorted(set(numbers))


def test_a_value_is_escaped_in_an_answer_that_was_asked_for_as_json(
    api, scripted_caller, detector, provider, stream
):
    detector.names = [AWKWARD]
    provider.script(lambda r: Reply(json.dumps({"name": r.pseudonyms()[0], "email": ""}), cuts=1))

    answer = api(scripted_caller, stream=stream, **JSON_FORMATS[api.path]).say(f"Greet {AWKWARD}.")

    assert json.loads(answer.text) == {"name": AWKWARD, "email": ""}


def test_a_compressed_answer_is_restored(caller, provider):
    def compressed(request):
        body = json.dumps(chat(request, Reply(request.prompt))).encode()
        return Reply(body=gzip.compress(body), headers={"content-encoding": "gzip"})

    provider.script(compressed)

    assert Chat(caller).say(LETTER).text == LETTER


def test_calls_at_once_each_get_their_own_values(gateway, provider):
    provider.default = Reply(cuts=3, gap=0.002)
    callers = [gateway.caller() for _ in range(3)]
    texts = [f"Write to member{number}@corp.example and to {EMAIL}." for number in range(60)]

    def ask(number):
        return APIS[number // 3 % 3](callers[number % 3], stream=True).say(texts[number]).text

    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(ask, range(60))) == texts
    assert "corp.example" not in provider.wire
