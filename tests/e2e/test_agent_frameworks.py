"""Tool loops through the SDKs and agent frameworks: tools get real values, the wire never does."""

import asyncio

import agents
import openai
import pytest
from langchain_core.tools import tool as langchain_tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import BaseModel

from tests.support.conversation import tool
from tests.support.dialects.vectors import vector
from tests.support.exchange import Reply, ToolCall
from tests.support.samples import EMAIL, LETTER, NAME

MODEL = "openai/test-model"
CHAIN = [f"manager{level}@corp.example" for level in range(6)]
QUESTION = f"Who is at the top above {CHAIN[0]} in the directory?"
CONCLUSION = f"The top is {CHAIN[-1]}."


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")
    agents.set_tracing_disabled(True)


@pytest.fixture
def manager_of(provider):
    """A tool that the scripted model calls five times, each time with the newest address."""
    asked = []

    def manager_of(address: str) -> str:
        """Finds a person's manager."""
        asked.append(address)
        return f"Their manager is {CHAIN[CHAIN.index(address) + 1]} at present."

    def climb(request):
        call = ToolCall("manager_of", {"address": request.pseudonyms("EMAIL")[-1]})
        return Reply(tool_calls=[call], thinking="One level up.", cuts=3)

    provider.script(*[climb] * 5, lambda r: Reply(f"The top is {r.pseudonyms('EMAIL')[-1]}."))
    yield manager_of
    assert asked == CHAIN[:5]
    assert len(provider.requests) == 6
    assert "corp.example" not in provider.wire


def test_five_tool_turns_through_the_official_sdks(converse, manager_of, stream):
    conversation = converse(stream=stream, tools=[tool("manager_of", address={"type": "string"})])

    answer = conversation.say(QUESTION)
    while answer.calls:
        [call] = answer.calls
        answer = conversation.report(call, manager_of(**call.arguments))

    assert answer.text == CONCLUSION


@pytest.mark.parametrize("model", [MODEL, "anthropic/test-model"])
@pytest.mark.parametrize("api", [agents.OpenAIResponsesModel, agents.OpenAIChatCompletionsModel])
def test_five_tool_turns_through_the_agents_sdk(caller, manager_of, api, model, stream):
    async def run():
        async with openai.AsyncOpenAI(base_url=caller.base_url, api_key=caller.key) as client:
            tools = [agents.function_tool(manager_of)]
            agent = agents.Agent(name="Directory", model=api(model, client), tools=tools)
            if not stream:
                return await agents.Runner.run(agent, QUESTION)
            result = agents.Runner.run_streamed(agent, QUESTION)
            async for _ in result.stream_events():
                pass
            return result

    assert asyncio.run(run()).final_output == CONCLUSION


def langchain_model(caller, **options):
    return ChatOpenAI(model=MODEL, base_url=caller.base_url, api_key=caller.key, **options)


@pytest.mark.parametrize("responses", [False, True], ids=["chat", "responses"])
def test_five_tool_turns_through_langchain(caller, manager_of, responses, stream):
    look_up = langchain_tool(manager_of)
    model = langchain_model(caller, use_responses_api=responses, streaming=stream)
    history = [("user", QUESTION)]

    while (answer := model.bind_tools([look_up]).invoke(history)).tool_calls:
        history += [answer, *map(look_up.invoke, answer.tool_calls)]

    assert answer.text == CONCLUSION


class Contact(BaseModel):
    name: str
    email: str


def test_structured_output_through_langchain(caller, provider):
    provider.script(lambda r: Reply('{{"name": "{}", "email": "{}"}}'.format(*r.pseudonyms())))

    contact = langchain_model(caller).with_structured_output(Contact).invoke(LETTER)

    assert contact == Contact(name=NAME, email=EMAIL)


def test_langchain_embeddings_sent_as_text(caller, provider):
    embeddings = OpenAIEmbeddings(
        model=MODEL, base_url=caller.base_url, api_key=caller.key, check_embedding_ctx_length=False
    )

    assert embeddings.embed_query(LETTER) == pytest.approx(vector(provider.last.prompt))
    assert EMAIL not in provider.wire
