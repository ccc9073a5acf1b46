"""Reads an answer of any of the three APIs, without the gateway's own parser or an SDK."""

import json


def events_in(stream):
    return [json.loads(line[6:]) for line in stream.split(b"\n") if line.startswith(b"data: {")]


def streamed_text(events):
    return "".join(text for text, _ in map(_pieces, events))


def streamed_arguments(events):
    return "".join(arguments for _, arguments in map(_pieces, events))


def _pieces(event):
    """What an event adds to the answer's text, and to a tool call's arguments."""
    match event:
        case {"choices": [{"delta": {"tool_calls": [{"function": {"arguments": str(piece)}}]}}]}:
            return "", piece
        case {"delta": {"partial_json": piece}}:
            return "", piece
        case {"type": "response.function_call_arguments.delta", "delta": piece}:
            return "", piece
        case {"choices": [{"delta": {"content": str(piece)}}]} | {"delta": {"text": piece}}:
            return piece, ""
        case {"type": "response.output_text.delta", "delta": piece}:
            return piece, ""
    return "", ""


def whole_text(answer):
    match answer:
        case {"choices": [{"message": {"content": text}}]} | {"content": [{"text": text}]}:
            return text
        case {"output": [{"content": [{"text": text}]}]}:
            return text
    return None
