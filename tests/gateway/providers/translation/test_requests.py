import json

import pytest
from pydantic import BaseModel, Field

from tests.gateway.providers.translation.bridge import request
from tests.gateway.providers.translation.examples import (
    CHAT,
    MESSAGES,
    PDF,
    PDF_SOURCE,
    PNG,
    PNG_SOURCE,
    RESPONSES,
    SCHEMA,
    function_call,
    text,
)
from tests.support.samples import user

HURRY = "<system>\nHurry.\n</system>"
IMAGE = {"type": "image", "source": PNG_SOURCE}


def tool_use(call_id, name, arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def attached(call_id):
    note = text(f"Attached to the result of tool call {call_id}:")
    return user([note, {"type": "image_url", "image_url": {"url": PNG}}])


def with_schema(schema):
    wanted = {"type": "json_schema", "name": "x", "schema": schema, "strict": True}
    return {"text": {"format": wanted}}


def test_chat_to_messages():
    assert request("chat", "messages", **CHAT) == {
        "model": "m",
        "max_tokens": 1000,
        "system": [text("Be brief.")],
        "messages": [
            user([IMAGE, {"type": "document", "source": PDF_SOURCE, "title": "a.pdf"}]),
            {"role": "assistant", "content": [tool_use("c1", "read", {"path": "a"})]},
            user(
                [{"type": "tool_result", "tool_use_id": "c1", "content": [text("A")]}, text(HURRY)]
            ),
        ],
        "tools": [
            {"name": "read", "input_schema": SCHEMA, "strict": True},
            {"name": "now", "input_schema": {"type": "object", "properties": {}}},
        ],
        "tool_choice": {"type": "tool", "name": "read", "disable_parallel_tool_use": True},
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        "stop_sequences": ["END"],
        "temperature": 0,
        "metadata": {"user_id": "u1"},
        "cache_control": {"type": "ephemeral"},
    }


def test_messages_to_chat():
    file = {"type": "file", "file": {"file_data": PDF, "filename": "document.pdf"}}
    calls = [function_call("c1", "read", '{"path":"a"}'), function_call("c2", "read", "{}")]
    assert request("messages", "chat", **MESSAGES) == {
        "model": "m",
        "max_completion_tokens": 50,
        "messages": [
            {"role": "system", "content": "Be brief.\n\nBe kind."},
            user([file, text("Look."), text(HURRY)]),
            {"role": "assistant", "content": None, "tool_calls": calls},
            {"role": "tool", "tool_call_id": "c1", "content": "A"},
            {"role": "tool", "tool_call_id": "c2", "content": "Error: No."},
            attached("c1"),
        ],
        "tools": [
            {"type": "function", "function": {"name": "read", "parameters": SCHEMA, "strict": True}}
        ],
        "tool_choice": "required",
        "parallel_tool_calls": False,
        "reasoning_effort": "low",
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "response", "schema": SCHEMA, "strict": True},
        },
        "stop": ["END"],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_responses_to_chat():
    sent = request("responses", "chat", **RESPONSES)
    patch, read = (tool["function"] for tool in sent.pop("tools"))
    assert (patch["name"], patch["parameters"]["required"]) == ("patch", ["input"])
    assert patch["description"].endswith("lark grammar:\nstart: LINE+")
    assert (read["name"], read["description"]) == ("fs__read", "About all fs tools: Files.")
    calls = [
        function_call("c1", "patch", '{"input":"+a\\n"}'),
        function_call("c2", "fs__read", "{}"),
    ]
    pointer = "The result is attached to the next message."
    assert sent == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "Be brief.\n\nBe kind."},
            user("Fix it."),
            {"role": "assistant", "content": "On it.", "tool_calls": calls},
            {"role": "tool", "tool_call_id": "c1", "content": ""},
            {"role": "tool", "tool_call_id": "c2", "content": pointer},
            attached("c2"),
        ],
        "reasoning_effort": "high",
        "temperature": 0.5,
        "prompt_cache_key": "k",
    }


def test_responses_to_messages():
    sent = request("responses", "messages", **RESPONSES)
    assert [tool["name"] for tool in sent.pop("tools")] == ["patch", "fs__read"]
    calls = [tool_use("c1", "patch", {"input": "+a\n"}), tool_use("c2", "fs__read", {})]
    results = [
        {"type": "tool_result", "tool_use_id": "c1"},
        {"type": "tool_result", "tool_use_id": "c2", "content": [IMAGE]},
    ]
    assert sent == {
        "model": "m",
        "max_tokens": 1000,
        "system": [text("Be brief."), text("Be kind.")],
        "messages": [
            user([text("Fix it.")]),
            {"role": "assistant", "content": [text("On it."), *calls]},
            user(results),
        ],
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "xhigh"},
        "cache_control": {"type": "ephemeral"},
    }


def test_a_single_question_is_not_cached_unless_it_is_marked():
    assert "cache_control" not in request("chat", "messages")
    marked = user([text("Hi") | {"cache_control": {"type": "ephemeral"}}])
    assert "cache_control" in request("chat", "messages", messages=[marked])


def test_a_lone_system_message_is_asked_as_the_user():
    sent = request("chat", "messages", messages=[{"role": "system", "content": "Say hi."}])
    assert (sent.get("system"), sent["messages"]) == (None, [user([text("Say hi.")])])


def test_call_ids_reused_by_another_provider_become_unique_and_still_pair_up():
    step = [
        {"role": "assistant", "tool_calls": [function_call("ls:0", "ls", "{}")]},
        {"role": "tool", "tool_call_id": "ls:0", "content": "a"},
    ]
    sent = request("chat", "messages", messages=[user("Hi"), *step, *step])["messages"]
    first, first_result, second, second_result = (turn["content"][0] for turn in sent[1:])
    assert first["id"] == first_result["tool_use_id"] != second["id"]
    assert second["id"] == second_result["tool_use_id"]


def test_results_follow_the_order_of_their_calls():
    *earlier, results = MESSAGES["messages"]
    swapped = [*earlier, user(results["content"][::-1])]
    in_order = request("messages", "chat", **MESSAGES)
    assert request("messages", "chat", **MESSAGES | {"messages": swapped}) == in_order


def test_a_cleared_system_message_lasts_until_the_next_user_message():
    turns = [user("Hi"), {"role": "system", "content": "Hurry.", "clear_at": "next_user_message"}]
    assert request("messages", "chat", messages=turns)["messages"] == [user(f"Hi\n\n{HURRY}")]
    later = request("messages", "chat", messages=[*turns, user("Bye")])
    assert later["messages"] == [user("Hi\n\nBye")]


def test_a_task_from_another_codex_agent_is_a_user_message():
    task = [text("Task:", "input_text"), {"type": "encrypted_content", "encrypted_content": "Go."}]
    sent = request("responses", "chat", input=[{"type": "agent_message", "content": task}])
    assert sent["messages"] == [user("Task:\n\nGo.")]


def test_a_forced_tool_turns_thinking_off():
    sent = request("chat", "messages", **CHAT, reasoning_effort="high")
    assert (sent.get("thinking"), sent["output_config"]["effort"]) == (None, "high")


def test_allowed_tools_are_the_only_ones_sent():
    choice = {"type": "allowed_tools", "mode": "required"}
    choice["tools"] = [{"type": "custom", "name": "patch"}]
    sent = request("responses", "messages", **RESPONSES, tool_choice=choice)
    assert [tool["name"] for tool in sent["tools"]] == ["patch"]
    assert sent["tool_choice"] == {"type": "any"}


@pytest.mark.parametrize(("budget", "effort"), [(1024, "low"), (10000, "medium"), (31999, "high")])
def test_a_thinking_budget_becomes_an_effort(budget, effort):
    thinking = {"type": "enabled", "budget_tokens": budget}
    assert request("messages", "chat", thinking=thinking)["reasoning_effort"] == effort


def test_text_documents_stay_text():
    file = {"type": "input_file", "file_data": "data:text/csv;base64,YSxi"}
    [block] = request("responses", "messages", input=[user([file])])["messages"][0]["content"]
    assert block["source"] == {"type": "text", "media_type": "text/plain", "data": "a,b"}
    assert request("messages", "chat", messages=[user([block])])["messages"] == [user("a,b")]


class Bounded(BaseModel):
    minimum: int = Field(ge=1, description="How many.")


class Tree(BaseModel):
    children: list["Tree"]


class Counts(BaseModel):
    by_word: dict[str, int]


def test_constraints_that_anthropic_rejects_are_described_instead():
    sent = request("responses", "messages", **with_schema(Bounded.model_json_schema()))
    schema = sent["output_config"]["format"]["schema"]
    assert schema["additionalProperties"] is False
    assert schema["properties"]["minimum"] == {
        "type": "integer",
        "title": "Minimum",
        "description": 'How many.\n\n{"minimum":1}',
    }


@pytest.mark.parametrize("model", [Tree, Counts])
def test_a_schema_that_anthropic_cannot_enforce_is_asked_for_in_the_prompt(model):
    sent = request("responses", "messages", **with_schema(model.model_json_schema()))
    assert "output_config" not in sent
    assert json.loads(sent["system"][-1]["text"].split("schema: ")[1]) == model.model_json_schema()


def test_a_schema_that_openai_cannot_enforce_is_not_strict():
    sent = request("responses", "chat", **with_schema(SCHEMA | {"required": []}))
    assert sent["response_format"]["json_schema"]["strict"] is False


def test_tools_past_anthropics_limit_are_not_strict():
    tool = {"type": "function", "parameters": SCHEMA, "strict": True}
    sent = request("responses", "messages", tools=[tool | {"name": f"t{n}"} for n in range(22)])
    assert [tool.get("strict") for tool in sent["tools"]] == [True] * 20 + [None] * 2
