"""One conversation through an official SDK, the same to drive on each of the three APIs."""

import json
from dataclasses import dataclass

from tests.support.exchange import ToolCall


@dataclass
class Answer:
    text: str
    calls: list  # of ToolCall, with parsed arguments


def tool(name, description="A tool.", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "parameters": schema}


class Conversation:
    """Keeps the history as a client would: every answer goes back as it was received."""

    native_model = "openai/test-model"

    def __init__(self, caller, model=None, *, stream=False, tools=(), system=None, **options):
        self.caller = caller
        self.stream = stream
        self.history = []
        self.options = {"model": model or self.native_model, **self.setup(tools, system), **options}

    def say(self, content):
        self.history.append({"role": "user", "content": content})
        return self.ask()

    def report(self, call, result):
        self.history.append(self.tool_result(call, result))
        return self.ask()


class Chat(Conversation):
    path = "/v1/chat/completions"

    def setup(self, tools, system):
        if system:
            self.history.append({"role": "system", "content": system})
        return {"tools": [{"type": "function", "function": t} for t in tools]} if tools else {}

    def tool_result(self, call, result):
        return {"role": "tool", "tool_call_id": call.id, "content": result}

    def ask(self):
        completions = self.caller.openai.chat.completions
        if self.stream:
            with completions.stream(messages=self.history, **self.options) as events:
                events.until_done()
                completion = events.current_completion_snapshot
        else:
            completion = completions.create(messages=self.history, **self.options)
        message = completion.choices[0].message
        calls = message.tool_calls or []
        turn = {"role": "assistant", "content": message.content}
        if calls:
            wanted = {"id": True, "type": True, "function": {"name", "arguments"}}
            turn["tool_calls"] = [call.model_dump(include=wanted) for call in calls]
        self.history.append(turn)
        return Answer(
            message.content or "",
            [ToolCall(c.function.name, json.loads(c.function.arguments), id=c.id) for c in calls],
        )


class Responses(Conversation):
    path = "/v1/responses"

    def setup(self, tools, system):
        options = {"store": False}
        if system:
            options["instructions"] = system
        if tools:
            options["tools"] = [{"type": "function", **t} for t in tools]
        return options

    def tool_result(self, call, result):
        return {"type": "function_call_output", "call_id": call.id, "output": result}

    def ask(self):
        responses = self.caller.openai.responses
        if self.stream:
            events = list(responses.create(input=self.history, stream=True, **self.options))
            response = events[-1].response
            text = joined_deltas(events, "response.output_text.delta")
        else:
            response = responses.create(input=self.history, **self.options)
            text = response.output_text
        self.history += [item.to_dict() for item in response.output]
        calls = [item for item in response.output if item.type == "function_call"]
        assert text == response.output_text
        if self.stream:
            streamed = joined_deltas(events, "response.function_call_arguments.delta")
            assert streamed == "".join(call.arguments for call in calls)
        return Answer(
            text, [ToolCall(c.name, json.loads(c.arguments), id=c.call_id) for c in calls]
        )


def joined_deltas(events, kind):
    return "".join(event.delta for event in events if event.type == kind)


class Messages(Conversation):
    path = "/v1/messages"
    native_model = "anthropic/test-model"

    def setup(self, tools, system):
        options = {"max_tokens": 256}
        if system:
            options["system"] = system
        if tools:
            options["tools"] = [
                {
                    "name": t["name"],
                    "description": t["description"],
                    "input_schema": t["parameters"],
                }
                for t in tools
            ]
        return options

    def tool_result(self, call, result):
        block = {"type": "tool_result", "tool_use_id": call.id, "content": result}
        return {"role": "user", "content": [block]}

    def ask(self):
        messages = self.caller.anthropic.messages
        if self.stream:
            with messages.stream(messages=self.history, **self.options) as events:
                message = events.get_final_message()
        else:
            message = messages.create(messages=self.history, **self.options)
        content = [block.to_dict(exclude_none=True) for block in message.content]
        self.history.append({"role": "assistant", "content": content})
        return Answer(
            "".join(block.text for block in message.content if block.type == "text"),
            [ToolCall(b.name, b.input, id=b.id) for b in message.content if b.type == "tool_use"],
        )


APIS = (Chat, Responses, Messages)
