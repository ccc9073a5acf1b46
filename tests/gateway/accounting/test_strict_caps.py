"""A cap is never passed, and little of it is stranded."""

import random
from collections import Counter

import pytest

from tests.support.accounts import burst, chat_body, code, events, set_cap, usage
from tests.support.process import eventually
from tests.support.provider import Reply

INSTRUCTIONS = {"role": "system", "content": "Answer briefly and in plain words. " * 50}


def counted(request):
    """Digits are a token each, as for many models, and other text a token for four characters."""
    text = "".join(message["content"] for message in request.json["messages"])
    digits = sum(map(str.isdigit, text))
    return Reply("Fine", input_tokens=digits + (len(text) - digits) // 4, output_tokens=20)


@pytest.mark.parametrize("limit", [{"max_tokens": 20}, {}], ids=["limited", "open"])
@pytest.mark.parametrize("dense", ["7, " * 1000, "7" * 9000], ids=["list", "like base64"])
def test_a_dense_prompt_after_a_plain_one_cannot_pass_the_cap(caller, provider, dense, limit):
    provider.default = counted
    set_cap(caller, tokens=4600 if len(dense) > 3000 else 1800)
    assert code(caller.chat("a" * 1700, **limit)) == "ok"
    assert code(caller.chat(dense, **limit)) == "quota_exceeded"


def test_a_budget_for_ten_questions_under_one_instruction_serves_nine(caller, provider):
    provider.default = counted
    chance = random.Random(3)

    def ask():
        words = chance.choices(["why ", "how ", "and ", "not "], k=20)
        question = {"role": "user", "content": "".join(words)}
        body = chat_body(messages=[INSTRUCTIONS, question], max_tokens=20)
        return code(caller.post("/v1/chat/completions", body))

    cap = 10 * ((len(INSTRUCTIONS["content"]) + 80) // 4 + 20)
    set_cap(caller, tokens=cap)
    assert [ask() for _ in range(11)] == ["ok"] * 9 + ["quota_exceeded"] * 2
    assert usage(caller)["total_tokens"] == cap * 9 // 10


def test_a_budget_for_three_long_prompts_serves_three(caller, provider):
    provider.default = counted
    prose = "Please explain in simple terms how a tide is made and when it turns. " * 16
    set_cap(caller, tokens=3 * (len(prose) // 4 + 20))
    codes = [code(caller.chat(prose, max_tokens=20)) for _ in range(4)]
    assert codes == ["ok"] * 3 + ["quota_exceeded"]


def test_a_first_burst_allows_for_the_providers_preamble(caller, provider):
    provider.default = Reply(input_tokens=35, delay=0.5)
    set_cap(caller, tokens=400)
    served = Counter(map(code, burst([caller.gateway], caller, 30, max_tokens=5)))["ok"]
    served += [code(caller.chat("Hi", max_tokens=5)) for _ in range(8)].count("ok")
    assert (served, usage(caller)["total_tokens"]) == (10, 400)


def test_a_limit_beside_an_open_one_is_no_limit(caller, provider):
    set_cap(caller, tokens=1000)
    caller.chat("Hi", max_tokens=5, max_completion_tokens=-1).raise_for_status()
    assert 0 < provider.last.json["max_completion_tokens"] < 1000


def test_a_cap_that_refuses_usual_calls_is_announced_below_its_threshold(caller):
    set_cap(caller, tokens=40)
    codes = [code(caller.chat("Hi", max_tokens=5)) for _ in range(3)]
    assert codes == ["ok", "ok", "quota_exceeded"]
    eventually(lambda: events(caller))
    assert [event["type"] for event in events(caller)] == ["quota.hard_cap_reached"]
