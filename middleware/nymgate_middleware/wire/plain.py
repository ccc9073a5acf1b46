"""The OpenAI APIs that take bare input: embeddings, legacy completions and moderations."""

from typing import Any

import msgspec

from nymgate_middleware.wire.api import Api, Channel, Fragment, Required, objects
from nymgate_middleware.wire.chat import PART, Chat, chunk_like
from nymgate_middleware.wire.parts import END_USER, SAMPLING
from nymgate_middleware.wire.shape import TEXT, Json, shape

_Input = str | list[str | int | list[int]]


class _EmbeddingsRequired(Required, kw_only=True):
    input: _Input
    dimensions: int | None = None


class Embeddings(Api):
    name = "embeddings"
    required = _EmbeddingsRequired
    conversation = "input"
    takes_tokens = True
    embeds = True
    request = shape("model encoding_format dimensions", input=TEXT, **END_USER)


class _CompletionsRequired(Required, kw_only=True):
    prompt: _Input | None = None
    stream_options: dict[str, Any] | None = None
    max_tokens: int | None = None
    n: int | None = None
    best_of: int | None = None


class Completions(Api):
    name = "completions"
    required = _CompletionsRequired
    conversation = "prompt"
    takes_tokens = True
    request = shape(
        f"{SAMPLING} max_tokens best_of echo logprobs frequency_penalty presence_penalty",
        prompt=TEXT,
        suffix=TEXT,
        **END_USER,
    )
    answer = event = shape(
        "id object created model system_fingerprint",
        choices=shape("index finish_reason", text=TEXT),
    )
    closes = Chat.closes

    def fragments(self, data: Json) -> list[Fragment]:
        return [
            Fragment((choice.get("index", 0), "text"), choice, "text")
            for choice in objects(data.get("choices"))
            if type(choice.get("text")) is str
        ]

    def filler(self, channel: Channel, text: str, like: Json) -> Json:
        return chunk_like(like, {"index": channel[0], "text": text, "finish_reason": None})


class _ModerationsRequired(msgspec.Struct):
    input: str | list[str | dict[str, Any]]
    model: str | None = None


class Moderations(Api):
    name = "moderations"
    required = _ModerationsRequired
    conversation = "input"
    default_model = "omni-moderation-latest"
    request = shape("model", input=PART)
