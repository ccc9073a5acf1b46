"""Real client libraries, with their default settings, against a provider of another API."""

import asyncio
from itertools import pairwise

import agents
import openai
import pytest
from anthropic.types import MessageCreateParams
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI
from openai.types.chat import CompletionCreateParams
from pydantic import BaseModel, Field, TypeAdapter

from tests.gateway.providers.translation.bridge import DIRECTIONS
from tests.support.conversation import Chat, Messages, Responses, tool
from tests.support.provider import Reply, ToolCall
from tests.support.samples import user

CONVERSATIONS = {"chat": Chat, "messages": Messages, "responses": Responses}
REQUEST_TYPES = {
    "chat": TypeAdapter(CompletionCreateParams),
    "messages": TypeAdapter(MessageCreateParams),
}
OPENAI_DIRECTIONS = [pair for pair in DIRECTIONS if pair[0] != "messages"]

agents.set_tracing_disabled(True)


class Forecast(BaseModel):
    city: str
    degrees: int = Field(ge=-90)


def weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}"


def script_a_forecast(provider):
    provider.script(
        Reply(thinking="Ask.", tool_calls=[ToolCall("weather", {"city": "Oslo"})]),
        Reply('{"city": "Oslo", "degrees": 4}', thinking="Answer."),
    )


def exhaust(validated):
    """Pydantic checks an `Iterable` field only as it is read."""
    if isinstance(validated, dict):
        validated = validated.values()
    if hasattr(validated, "__iter__") and not isinstance(validated, str):
        for item in validated:
            exhaust(item)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client_api", "provider_api"), DIRECTIONS)
def test_a_five_turn_tool_loop_with_reasoning(bridge, provider, client_api, provider_api, stream):
    bridge.provider_api = provider_api
    conversation = CONVERSATIONS[client_api](
        bridge, stream=stream, system="Be brief.", tools=[tool("read", path={"type": "string"})]
    )
    arguments = [[{"path": f'é "{turn}"'}, {"path": "b\n"}] for turn in range(5)]
    for turn, both in enumerate(arguments):
        calls = [ToolCall("read", one) for one in both]
        provider.script(Reply(f"Step {turn}.", calls, thinking=f"Thought {turn}."))
    provider.script(Reply("Done."))

    answer = conversation.say("Read them.")
    for turn, both in enumerate(arguments):
        assert (answer.text, [call.arguments for call in answer.calls]) == (f"Step {turn}.", both)
        conversation.history.append(conversation.tool_result(answer.calls[0], "first"))
        answer = conversation.report(answer.calls[1], "second")

    assert answer.text == "Done."
    sent = [request.json["messages"] for request in provider.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    replayed = [f"Thought {turn}." in provider.last.text for turn in range(5)]
    assert replayed == [client_api != "chat"] * 5
    exhaust(REQUEST_TYPES[provider_api].validate_python(provider.last.json))


def test_thinking_from_before_a_tool_search_is_not_replayed(bridge, provider):
    bridge.provider_api = "messages"
    search = {"type": "tool_search", "execution": "client", "parameters": {"type": "object"}}
    found = {"type": "namespace", "name": "crm", "description": "Customers."}
    found["tools"] = [{"type": "function", "name": "find"}]
    provider.script(
        Reply(thinking="Search.", tool_calls=[ToolCall("tool_search", {"query": "crm"})]),
        Reply(thinking="Find.", tool_calls=[ToolCall("crm__find", {})]),
    )
    history = [user("Find her.")]

    def last_item():
        response = bridge.openai.responses.create(model="m", input=history, tools=[search])
        history.extend(item.to_dict() for item in response.output)
        return response.output[-1]

    call = last_item()
    assert (call.type, call.arguments) == ("tool_search_call", {"query": "crm"})
    history.append({"type": "tool_search_output", "call_id": call.call_id, "tools": [found]})
    call = last_item()
    assert (call.namespace, call.name) == ("crm", "find")
    history.append({"type": "function_call_output", "call_id": call.call_id, "output": "Here."})
    last_item()
    assert "Find." in provider.last.text
    assert "Search." not in provider.last.text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client_api", "provider_api"), OPENAI_DIRECTIONS)
def test_the_agents_sdk(bridge, provider, client_api, provider_api, stream):
    bridge.provider_api = provider_api
    script_a_forecast(provider)
    chat = client_api == "chat"
    model = agents.OpenAIChatCompletionsModel if chat else agents.OpenAIResponsesModel

    async def run():
        async with openai.AsyncOpenAI(base_url=f"{bridge.url}/v1", api_key="unused") as client:
            agent = agents.Agent(
                name="Forecaster",
                model=model("m", client),
                tools=[agents.function_tool(weather)],
                output_type=Forecast,
            )
            if not stream:
                return await agents.Runner.run(agent, "Oslo?")
            result = agents.Runner.run_streamed(agent, "Oslo?")
            async for _ in result.stream_events():
                pass
            return result

    result = asyncio.run(run())
    assert result.final_output == Forecast(city="Oslo", degrees=4)
    assert result.context_wrapper.usage.total_tokens == 30
    assert "Sunny in Oslo" in provider.last.text
    assert ("Ask." in provider.last.text) != chat


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")  # LangChain's own
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client_api", "provider_api"), OPENAI_DIRECTIONS)
def test_langchain(bridge, provider, client_api, provider_api, stream):
    bridge.provider_api = provider_api
    script_a_forecast(provider)
    model = ChatOpenAI(
        model="m",
        base_url=f"{bridge.url}/v1",
        api_key="unused",
        use_responses_api=client_api == "responses",
        streaming=stream,
    )
    question = HumanMessage("Oslo?")
    asked = model.bind_tools([weather]).invoke([question])
    [call] = asked.tool_calls
    result = ToolMessage(weather(**call["args"]), tool_call_id=call["id"])
    structured = model.with_structured_output(
        Forecast, tools=[weather], include_raw=True, strict=True
    )

    assert structured.invoke([question, asked, result])["parsed"] == Forecast(
        city="Oslo", degrees=4
    )
    assert "Sunny in Oslo" in provider.last.text


def test_a_handoff_leaves_the_first_agents_thinking_behind(bridge, provider):
    bridge.provider_api = "messages"
    provider.script(
        Reply(thinking="Hand over.", tool_calls=[ToolCall("transfer_to_forecaster", {})])
    )
    script_a_forecast(provider)

    async def run():
        async with openai.AsyncOpenAI(base_url=f"{bridge.url}/v1", api_key="unused") as client:
            model = agents.OpenAIResponsesModel("m", client)
            second = agents.Agent("forecaster", model=model, tools=[agents.function_tool(weather)])
            first = agents.Agent("triage", instructions="Route.", model=model, handoffs=[second])
            return await agents.Runner.run(first, "Oslo?")

    assert asyncio.run(run()).last_agent.name == "forecaster"
    assert "Ask." in provider.last.text
    assert "Hand over." not in provider.last.text
