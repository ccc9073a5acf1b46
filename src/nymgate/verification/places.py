"""For each route that carries text, a request with that text in each of its fields."""

import base64
from collections.abc import Callable

import msgspec

from nymgate_middleware.wire.shape import Json

# Each entry is merged over the route's smallest request, which is its `prompt`.
Places = dict[str, Json]

PROMPT = "prompt"
IMAGE = "image"
HEADERS = "headers and query"
FILLER = "Go on."


def _user(content: object) -> Json:
    return {"role": "user", "content": content}


def _around(*turns: Json) -> list[Json]:
    return [_user(FILLER), *turns, _user(FILLER)]


def _schema(text: str) -> Json:
    return {"type": "object", "properties": {"note": {"type": "string", "enum": [text]}}}


def _arguments(text: str) -> str:
    return msgspec.json.encode({"note": text}).decode()


def _text_file(text: str) -> Json:
    data = base64.b64encode(text.encode()).decode()
    return {"filename": "note.txt", "file_data": f"data:text/plain;base64,{data}"}


def _chat(text: str) -> Places:
    def call(arguments: str, result: str) -> Json:
        function = {"name": "note", "arguments": _arguments(arguments)}
        calls = [{"id": "call_1", "type": "function", "function": function}]
        answered = {"role": "tool", "tool_call_id": "call_1", "content": result}
        return {"messages": _around({"role": "assistant", "tool_calls": calls}, answered)}

    def part(kind: str, content: object) -> Json:
        return {"messages": [_user([{"type": kind, kind: content}])]}

    def tool(**fields: object) -> Json:
        return {"tools": [{"type": "function", "function": {"name": "note", **fields}}]}

    thought = {"role": "assistant", "content": FILLER, "reasoning_content": text}
    wanted = {"name": "note", "schema": _schema(text)}
    return {
        PROMPT: {"messages": [_user(text)]},
        "text part": part("text", text),
        "text file": part("file", _text_file(text)),
        IMAGE: part("image_url", {"url": f"data:image/png;base64,{text}"}),
        "instructions": {"messages": [{"role": "system", "content": text}, _user(FILLER)]},
        "speaker's name": {"messages": [{**_user(FILLER), "name": text}]},
        "earlier answer": {"messages": _around({"role": "assistant", "content": text})},
        "earlier reasoning": {"messages": _around(thought)},
        "tool arguments": call(text, FILLER),
        "tool result": call(FILLER, text),
        "tool description": tool(description=text),
        "tool schema": tool(parameters=_schema(text)),
        "answer schema": {"response_format": {"type": "json_schema", "json_schema": wanted}},
        "prediction": {"prediction": {"type": "content", "content": text}},
        "stop": {"stop": [text]},
        "metadata": {"metadata": {"note": text}},
        "end user": dict.fromkeys(("user", "safety_identifier", "prompt_cache_key"), text),
    }


def _responses(text: str) -> Places:
    def call(arguments: str, result: str) -> Json:
        called = {"type": "function_call", "name": "note", "arguments": _arguments(arguments)}
        answered = {"type": "function_call_output", "output": result}
        return {"input": _around(*({**item, "call_id": "call_1"} for item in (called, answered)))}

    def part(kind: str, **fields: object) -> Json:
        return {"input": [_user([{"type": kind, **fields}])]}

    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]}
    wanted = {"type": "json_schema", "name": "note", "schema": _schema(text)}
    return {
        PROMPT: {"input": text},
        "text part": part("input_text", text=text),
        "text file": part("input_file", **_text_file(text)),
        IMAGE: part("input_image", image_url=f"data:image/png;base64,{text}"),
        "instructions": {"instructions": text},
        "earlier answer": {"input": _around({"role": "assistant", "content": text})},
        "earlier reasoning": {"input": _around(thought)},
        "tool arguments": call(text, FILLER),
        "tool result": call(FILLER, text),
        "tool description": {"tools": [{"type": "function", "name": "note", "description": text}]},
        "tool schema": {
            "tools": [{"type": "function", "name": "note", "parameters": _schema(text)}]
        },
        "answer schema": {"text": {"format": wanted}},
        "metadata": {"metadata": {"note": text}},
        "end user": dict.fromkeys(("user", "safety_identifier", "prompt_cache_key"), text),
    }


def _messages(text: str) -> Places:
    def call(arguments: str, result: str) -> Json:
        called = {"type": "tool_use", "id": "toolu_1", "name": "note", "input": {"note": arguments}}
        answered = {"type": "tool_result", "tool_use_id": "toolu_1", "content": result}
        turns = [_user(FILLER), {"role": "assistant", "content": [called]}, _user([answered])]
        return {"messages": turns}

    def source(kind: str, **fields: str) -> Json:
        return {"messages": [_user([{"type": kind, "source": fields}])]}

    thought = [
        {"type": "thinking", "thinking": text, "signature": "c2lnbmVkIGVsc2V3aGVyZQ=="},
        {"type": "text", "text": FILLER},
    ]
    tool = {"name": "note", "input_schema": {"type": "object"}}
    wanted = {"type": "json_schema", "schema": _schema(text)}
    return {
        PROMPT: {"messages": [_user(text)], "max_tokens": 1024},
        "text part": {"messages": [_user([{"type": "text", "text": text}])]},
        "text file": source("document", type="text", media_type="text/plain", data=text),
        IMAGE: source("image", type="base64", media_type="image/png", data=text),
        "instructions": {"system": text},
        "earlier answer": {"messages": _around({"role": "assistant", "content": text})},
        "earlier reasoning": {"messages": _around({"role": "assistant", "content": thought})},
        "tool arguments": call(text, FILLER),
        "tool result": call(FILLER, text),
        "tool description": {"tools": [{**tool, "description": text}]},
        "tool schema": {"tools": [{**tool, "input_schema": _schema(text)}]},
        "answer schema": {"output_config": {"format": wanted}},
        "stop": {"stop_sequences": [text]},
        "end user": {"metadata": {"user_id": text}},
    }


def _completions(text: str) -> Places:
    return {
        PROMPT: {"prompt": text},
        "list of prompts": {"prompt": [FILLER, text]},
        "suffix": {"suffix": text},
        "stop": {"stop": [text]},
        "end user": {"user": text},
    }


def _embeddings(text: str) -> Places:
    return {
        PROMPT: {"input": text},
        "list of inputs": {"input": [FILLER, text]},
        "end user": {"user": text},
    }


def _moderations(text: str) -> Places:
    return {PROMPT: {"input": text}, "text part": {"input": [{"type": "text", "text": text}]}}


_BY_API: dict[str, Callable[[str], Places]] = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
    "completions": _completions,
    "embeddings": _embeddings,
    "moderations": _moderations,
}


def bodies(api: str, text: str) -> Places:
    """By place, a whole request but for its model. For `IMAGE`, `text` is a picture in base64."""
    everywhere: Places = {
        "unknown field": {"not_invented_yet": [{"note": text}]},
        "object key": {"not_invented_yet": {text: True}},
        HEADERS: {},
    }
    smallest = _BY_API[api](FILLER)[PROMPT]
    return {place: smallest | body for place, body in (_BY_API[api](text) | everywhere).items()}
