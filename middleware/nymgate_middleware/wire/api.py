"""What the layers need to know of an API."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import msgspec

from nymgate_middleware.sse import Event
from nymgate_middleware.wire.shape import Json, Rule, Shape
from nymgate_middleware.wire.walk import Walk

# A path that names one stream of text, such as (choice, "tool", index, "arguments").
Channel = tuple[Hashable, ...]

DONE = b"[DONE]"
_NUMBERS = (int, float)


class Usage(msgspec.Struct, gc=False):
    """Tokens as the provider reported them. The details are parts of the two totals."""

    prompt: int = 0
    completion: int = 0
    cached: int = 0
    cache_write: int = 0
    # The part of `cache_write` that is kept for long, at a higher price.
    cache_write_long: int = 0
    reasoning: int = 0


class Fragment(NamedTuple):
    """The piece of a channel that one event carries."""

    channel: Channel
    holder: Json
    key: str
    # Part of a signed block, under the name that ends its channel.
    signed: bool = False
    # Part of a tool call's JSON arguments.
    is_data: bool = False


class Required(msgspec.Struct, kw_only=True):
    """The fields that the gateway itself relies on. The provider judges the rest."""

    model: str
    stream: bool | None = None


class Api:
    name: str
    required: type[msgspec.Struct]
    request: Shape
    # The request's field that holds the conversation, or the input.
    conversation: str
    # None where an answer holds no text.
    answer: Shape | None = None
    event: Rule
    # The model of a request that names none, where the API allows that.
    default_model = ""
    # Whether the input may be token ids.
    takes_tokens = False
    # Whether the input becomes vectors, to be compared with those of other calls.
    embeds = False
    # Whether an answer repeats the request's end-user identifiers.
    echoes_user = False
    # Whether a client sends an answer's ids back with its items.
    replays_ids = False
    # Whether any exchange may hold provider-side ids. Otherwise only these quoted keys bring them.
    has_ids = False
    id_keys: re.Pattern[bytes] | None = None
    # Whether each event of a stream has an `event:` line.
    names_events = False

    def walk_request(self, body: Json, walk: Walk) -> Walk:
        # Tools and instructions precede the conversation, wherever the client put their keys.
        walk.enter(body, self.request, skip=self.conversation)
        if self.conversation in body:
            walk.visit(body, self.conversation, self.request.fields[self.conversation])
        return walk

    def walk_answer(self, body: Json, *, event: bool = False) -> Walk:
        walk = Walk()
        if self.answer:
            walk.visit([body], 0, self.event if event else self.answer)
        return walk

    def is_stored(self, body: Json) -> bool:
        """Whether the provider keeps this exchange, for later calls to refer to."""
        return False

    def usage(self, reported: Json, earlier: Usage | None) -> Usage:
        """Read a `usage` object, given what this answer reported before."""
        return Usage(
            prompt=count(reported, "prompt_tokens"),
            completion=count(reported, "completion_tokens"),
            cached=count(reported, "prompt_tokens_details", "cached_tokens"),
            cache_write=count(reported, "prompt_tokens_details", "cache_write_tokens"),
            reasoning=count(reported, "completion_tokens_details", "reasoning_tokens"),
        )

    def usage_holder(self, data: Json) -> Any:
        """The object in a stream event that has the `usage` field."""
        return data

    def ends_stream(self, event: Event) -> bool:
        return DONE in event.raw and (event.data or b"").strip() == DONE

    def fragments(self, data: Json) -> list[Fragment]:
        return []

    def closes(self, data: Json) -> list[Channel]:
        """The prefixes of the channels that end with this event."""
        return []

    def annotations(self, data: Json) -> list[tuple[Channel, Any]]:
        """Annotations in this event that point into a channel's text."""
        return []

    def filler(self, channel: Channel, text: str, like: Json) -> Json:
        """An event that adds `text` to a channel, made after the channel's last one."""
        raise NotImplementedError

    def frame(self, data: Json | None) -> Event:
        """`data` as an event of this API. None is the marker that ends a chat stream."""
        if data is None:
            return Event(b"data: %s\n\n" % DONE)
        return Event.of(data, data["type"] if self.names_events else None)


def count(node: Any, *path: str) -> int:
    for name in path:
        if not isinstance(node, dict) or (node := node.get(name)) is None:
            return 0
    return int(node) if isinstance(node, _NUMBERS) and node > 0 else 0


def objects(node: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in node if type(item) is dict] if type(node) is list else []
