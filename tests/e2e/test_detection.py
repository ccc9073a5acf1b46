"""What the real detector masks and leaves alone, as a provider sees it."""

import json

import pytest

from tests.support.exchange import PSEUDONYM
from tests.support.samples import NAME, TOKEN, body_for, refusal

FILLER = "the order was packed and then it was sent on to the next depot "


@pytest.fixture
def masked(caller, provider):
    """What the provider gets for a text, with <> for each pseudonym. The round trip is checked."""

    def send(text):
        answer = caller.chat(text).raise_for_status().json()
        assert answer["choices"][0]["message"]["content"] == text
        return PSEUDONYM.sub("<>", provider.last.prompt)

    return send


@pytest.mark.parametrize("name", [NAME, NAME.upper(), NAME.lower()])
def test_a_name_is_masked_in_any_case(masked, name):
    assert masked(f"Please call {name} about the order.") == "Please call <> about the order."


@pytest.mark.parametrize(
    "before",
    [
        "🙂👨‍👩‍👧 ",
        "The cafe\u0301 is closed. ",
        "First line.\r\nSecond line.\r\n",
        "\ufeff",
        "ß İ ﬁ\t",
    ],
    ids=["emoji", "combining accent", "CRLF", "byte-order mark", "letters that change length"],
)
def test_a_name_is_covered_exactly_whatever_precedes_it(masked, before):
    assert masked(f"{before}Please call {NAME} today.") == f"{before}Please call <> today."


def test_a_lone_surrogate_is_refused_clearly(caller, provider):
    body = json.dumps(body_for("/v1/chat/completions", f"\ud83d Please call {NAME} today."))

    response = caller.request("POST", "/v1/chat/completions", content=body)

    assert refusal(response) == (400, "invalid_request")
    assert "surrogate" in response.json()["error"]["message"]
    assert not provider.requests


def test_a_name_after_three_thousand_words_is_masked(masked):
    assert masked(f"{FILLER * 215}and signed for by {NAME}.").endswith("signed for by <>.")


def test_a_name_is_masked_wherever_it_falls_in_a_window(masked):
    """One word further on each time, past the edge of any window of up to 256 pieces."""
    words = (FILLER * 20).split()
    texts = [" ".join([*words[:count], "and I told", NAME, "about it."]) for count in range(260)]

    missed = [text.count(" ") for text in texts if not masked(text).endswith("told <> about it.")]

    assert not missed


@pytest.mark.parametrize(
    "value",
    [
        "2223003122003222",
        "2223 0031 2200 3222",
        "6205500000000000004",
        "DE89 3704 0044 0532 0130 00",
        "j.doe@billing.example",
        "j.doe+tag@mail.corp.internal",
        "+44 20 7946 0958",
        "536-90-4399",
        "93.184.216.34",
        TOKEN,
    ],
)
def test_an_identifier_is_masked_whole(masked, value):
    assert masked(f"Please use {value} from now on.") == "Please use <> from now on."


@pytest.mark.parametrize(
    "text",
    [
        "09:14:02 INFO job 4410273 ts=1767225600017 app.py",
        "request 3f2b8c1e-9d4a-4e7b-8a65-0c1d2e3f4a5b failed",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 reverts a1b2c3d",
        "The server listens on 127.0.0.1:8080.",
        "Use the Bash tool, then Read, Edit, Glob and Grep.",
        "The mean was 3.14159265358 and the loss 0.0044172931.",
        "What is the capital of France?",
    ],
)
def test_ordinary_technical_text_is_unchanged(masked, text):
    assert masked(text) == text


def test_the_strict_profile_also_masks_places_and_off_masks_nothing(start_gateway, provider):
    text = f"{NAME} moved to Lisbon last year."

    for profile in ("strict", "off"):
        start_gateway({"redaction": {"profile": profile}}).caller().chat(text).raise_for_status()

    strict, off = provider.requests
    assert PSEUDONYM.sub("<>", strict.prompt) == "<> moved to <> last year."
    assert off.prompt == text
