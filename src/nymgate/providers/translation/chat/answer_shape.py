"""What real chat providers send, whole or as a chunk: nearly anything may be absent or null."""

from typing import Any

from msgspec import Struct

from nymgate.providers.translation.neutral import Json, Usage


class Function(Struct):
    name: str | None = None
    arguments: str | Json | None = None


class Google(Struct):
    thought_signature: str | None = None


class ExtraContent(Struct):
    google: Google | None = None


class Call(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None
    extra_content: ExtraContent | None = None


class ContentPart(Struct):
    text: str | None = None
    thinking: "str | list[ContentPart] | None" = None  # Mistral


class Message(Struct):
    content: str | list[ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[Call] | None = None


class Choice(Struct):
    message: Message | None = None
    delta: Message | None = None
    finish_reason: str | None = None


class TokenDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek

    def usage(self) -> Usage:
        prompt = self.prompt_tokens or 0
        completion = self.completion_tokens or 0
        # Gemini counts thinking in the total alone.
        thinking = max((self.total_tokens or 0) - prompt - completion, 0)
        read = self.prompt_tokens_details or TokenDetails()
        written = self.completion_tokens_details or TokenDetails()
        return Usage(
            input=prompt,
            output=completion + thinking,
            cached=read.cached_tokens or self.prompt_cache_hit_tokens or 0,
            cache_written=read.cache_write_tokens or 0,
            reasoning=written.reasoning_tokens or thinking,
        )


class Groq(Struct):
    usage: Tokens | None = None


class Completion(Struct):
    model: str | None = None
    choices: list[Choice] | None = None
    usage: Tokens | None = None
    x_groq: Groq | None = None
    error: Any = None
