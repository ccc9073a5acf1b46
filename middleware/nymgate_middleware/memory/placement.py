"""Puts recalled text at the end of the user's newest message.

All that the client sent stays in front of it, as do the client's cache breakpoints. So the next
call, whose history lacks the recalled text, still begins with what the provider has cached.
"""

from collections.abc import Sequence

from nymgate_middleware.wire.api import Api, objects
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import last_user_texts, with_turns


def with_notes(body: Json, api: Api, notes: Sequence[str]) -> Json:
    """`body` must hold a text of the user's. It is left as it is, and shares its parts."""
    body = with_turns(body, api)
    messages = body[api.conversation]
    at = next(
        at
        for at in reversed(range(len(messages)))
        if last_user_texts({api.conversation: [messages[at]]}, api)
    )
    kind = "input_text" if api.name == "responses" else "text"
    content = messages[at]["content"]
    own = [{"type": kind, "text": content}] if type(content) is str else [*content]
    # Anthropic's automatic breakpoint would fall on the last note, which no later call repeats.
    if body.get("cache_control") and at == len(messages) - 1 and objects(own[-1:]):
        own[-1] = {"cache_control": body.pop("cache_control"), **own[-1]}
    added = [{"type": kind, "text": text} for text in notes]
    messages[at] = {**messages[at], "content": own + added}
    return body
