"""Puts turns in the order that every provider accepts."""

from collections.abc import Callable
from itertools import pairwise

from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.neutral import Part, Request, Text, ToolCall, ToolResult, Turn


def arrange(request: Request, sendable: Callable[[Part], bool]) -> tuple[list[str], list[Turn]]:
    """The system prompt, then alternating turns of the `sendable` parts, tool results first.

    A later system turn stays in its place, as marked user text. Many models take a system prompt
    only at the start, and moving the text there would spoil prompt caches and signed reasoning.
    """
    system: list[str] = []
    turns: list[Turn] = []
    for turn in request.turns:
        role, parts = turn.role, list(filter(sendable, turn.parts))
        if role == "system":
            texts = [part.text for part in parts if isinstance(part, Text)]
            if not turns:
                system += texts
                continue
            role, parts = "user", [Text(f"<system>\n{text}\n</system>") for text in texts]
        if turns and turns[-1].role == role:
            turns[-1].parts += parts
        elif parts:
            turns.append(Turn(role, parts))

    for before, turn in pairwise(turns):
        if turn.role == "user" and len(turn.parts) > 1:
            _put_results_first(turn.parts, before.parts)
    if turns:
        return system, turns
    if system:
        return [], [Turn("user", [Text(text) for text in system])]
    raise Untranslatable(request.turns_field, "it must hold at least one message with content")


def _put_results_first(parts: list[Part], asked: list[Part]) -> None:
    """In the order of their calls, for the models that pair the two by position."""
    places = {part.id: place for place, part in enumerate(asked) if isinstance(part, ToolCall)}
    parts.sort(key=lambda p: places.get(p.call_id, 0) if isinstance(p, ToolResult) else len(asked))
