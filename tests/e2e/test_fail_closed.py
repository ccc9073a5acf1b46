"""Without a well-formed answer from the detector, nothing leaves."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest

from tests.support.detector import spans_reply
from tests.support.exchange import Reply
from tests.support.process import eventually
from tests.support.samples import LETTER, NAME, TEXT_ROUTES, body_for, refusal


def each_text(span):
    return lambda request: spans_reply([[span] for _ in request.json["texts"]])


FAULTS = {
    "status 500": Reply(status=500, body={"error": "x"}),
    "HTML": Reply(body="<html>Sign in</html>", headers={"content-type": "text/html"}),
    "an error with status 200": Reply(body={"error": "x"}),
    "an empty body": Reply(body=b""),
    "too few results": lambda request: spans_reply([[] for _ in request.json["texts"][1:]]),
    "too many results": lambda request: spans_reply([[], *([] for _ in request.json["texts"])]),
    "a span past the end": each_text([0, 10_000, "PERSON", True]),
    "a negative offset": each_text([-3, 2, "PERSON", True]),
    "a span that runs backwards": each_text([2, 1, "PERSON", True]),
    "offsets that are not numbers": each_text(["0", "2", "PERSON", True]),
    "a dropped connection": Reply(body={"version": "x"}, die_after=0),
    "no answer": Reply(delay=600),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_detector_fault_is_503_with_no_upstream_call(scripted_caller, detector, provider, fault):
    detector.default = fault

    response = scripted_caller.chat(LETTER)

    assert refusal(response) == (503, "redaction_unavailable")
    assert "retry-after" in response.headers
    assert not provider.requests


@pytest.mark.parametrize("path", TEXT_ROUTES)
def test_every_route_fails_closed(scripted_caller, detector, provider, path):
    detector.default = Reply(status=500)

    response = scripted_caller.post(path, body_for(path, LETTER))

    assert refusal(response) == (503, "redaction_unavailable")
    assert not provider.requests


def test_a_refused_call_is_not_charged(scripted_caller, detector):
    detector.default = Reply(status=500)

    scripted_caller.chat(LETTER)

    usage = scripted_caller.get("/v1/usage", params={"window": "day"}).raise_for_status().json()
    assert (usage["total_tokens"], float(usage["cost_usd"])) == (0, 0)


def test_a_fault_is_not_remembered_as_a_clean_text(scripted_caller, detector, provider):
    detector.default = FAULTS["too few results"]
    assert scripted_caller.chat(LETTER).status_code == 503
    detector.reset()
    detector.names = [NAME]

    assert scripted_caller.chat(LETTER).status_code == 200
    assert NAME not in provider.wire


def test_a_text_is_scanned_once_however_many_turns_repeat_it(api, scripted_caller, detector):
    detector.names = [NAME]
    conversation = api(scripted_caller)
    turns = [f"Turn {number}: please remind {NAME}." for number in range(4)]

    for turn in turns:
        conversation.say(turn)

    scanned = [text for request in detector.requests for text in request.json["texts"]]
    assert len(detector.requests) == len(turns)
    assert [text for text in scanned if NAME in text] == turns


@pytest.mark.parametrize(("delay", "status"), [(2.5, 200), (600, 503)])
def test_a_call_waits_its_turn_for_a_while_at_a_detector_that_answers_others(
    scripted_caller, detector, delay, status
):
    detector.script(replace(spans_reply([[]]), delay=delay))

    with ThreadPoolExecutor(1) as pool:
        queued = pool.submit(scripted_caller.chat, f"The one that waits {delay} s")
        eventually(lambda: detector.requests)
        while wait([queued], timeout=0.1).not_done:
            scripted_caller.chat(f"Another at {time.time()}").raise_for_status()

    assert queued.result().status_code == status
