"""What the recorder answers: the prompt that it received, as text and as a tool call."""

import re
from collections.abc import Sequence

import msgspec

from nymgate.providers.translation.chat.write_answer import ChatWriter
from nymgate.providers.translation.messages.write_answer import MessagesWriter
from nymgate.providers.translation.neutral import Request, Text, ToolCall, Usage
from nymgate.providers.translation.relay import Relay, Writer
from nymgate.providers.translation.responses.write_answer import ResponsesWriter
from nymgate_middleware.wire.routes import Route
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import converses, last_user_text

# Shorter than any pseudonym, so that a stream cuts each of them.
_pieces = re.compile(r".{1,5}", re.DOTALL).findall

# The whole answer, and the events of the streamed one.
Answer = tuple[Json, Sequence[Json | None]]


def repetitions(route: Route) -> int:
    """How many times the answer on this route repeats the prompt."""
    return 2 if converses(route) else int(route.api.name == "completions")


def answer(route: Route, body: Json) -> Answer:
    if converses(route):
        return _turn(route, body)
    if route.api.name == "completions":
        prompt = str(body["prompt"])
        events = [*map(_completion, _pieces(prompt)), _completion("", "stop"), None]
        return _completion(prompt, "stop"), events
    vectors = [{"index": 0, "embedding": [0.0]}]
    return {"data": vectors, "results": [{"flagged": False}], "output": [], "input_tokens": 1}, []


def _turn(route: Route, body: Json) -> Answer:
    request = Request(model=body["model"], turns=[])
    writers: dict[str, Writer] = {
        "chat": ChatWriter(request),
        "messages": MessagesWriter(request),
        "responses": ResponsesWriter(request, {}),
    }
    writer, prompt = writers[route.api.name], last_user_text(body, route.api)
    arguments = msgspec.json.encode({"note": prompt}).decode()
    relay = Relay(request, writer)
    relay.answer.usage = Usage(input=1, output=1)
    relay.begin(None)
    for part, text in ((Text(), prompt), (ToolCall("call_2", "note"), arguments)):
        relay.open(part)
        for piece in _pieces(text):
            relay.add(piece)
    relay.finish("tools")
    return writer.whole(relay.answer), relay.drain()


def _completion(text: str, finish_reason: str | None = None) -> Json:
    choice = {"index": 0, "text": text, "finish_reason": finish_reason}
    return {"object": "text_completion", "choices": [choice]}
