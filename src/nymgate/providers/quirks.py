"""The few differences between providers that take more than a list of names."""

from typing import Any

from nymgate_middleware.wire.api import count, objects
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import without

# What Google documents for calls that Gemini did not make itself.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# How translation marks reasoning that it carries for a provider of another API.
_CARRIED = ("anthropic", "gemini:", "openrouter:")


def sign_tool_calls(body: Json) -> Json:
    """Gemini 3 refuses a turn whose first tool call has no signature."""

    def signed(message: Json) -> Json:
        calls = objects(message.get("tool_calls"))
        if not calls or any("extra_content" in call for call in calls):
            return message
        return {**message, "tool_calls": [{**calls[0], "extra_content": _NO_SIGNATURE}, *calls[1:]]}

    return _with_messages(body, [signed(message) for message in body["messages"]])


def drop_reasoning_content(body: Json) -> Json:
    def plain(message: Json) -> Json:
        if "reasoning_content" not in message:
            return message
        return {name: value for name, value in message.items() if name != "reasoning_content"}

    return _with_messages(body, [plain(message) for message in body["messages"]])


def drop_unsigned_thinking(body: Json) -> Json:
    """Anthropic refuses thinking that it did not sign, such as another model's after a fallback."""
    foreign = {
        id(block)
        for message in body["messages"]
        for block in objects(message.get("content"))
        if block.get("type") == "thinking"
        and (block.get("signature") == "" or str(block.get("signature")).startswith(_CARRIED))
    }
    return without(body, foreign)


def drop_carried_reasoning(body: Json) -> Json:
    foreign = {
        id(item)
        for item in objects(body.get("input"))
        if item.get("type") == "reasoning"
        and str(item.get("encrypted_content")).startswith(_CARRIED)
    }
    return without(body, foreign)


def _with_messages(body: Json, messages: list[Json]) -> Json:
    same = all(new is old for new, old in zip(messages, body["messages"], strict=True))
    return body if same else {**body, "messages": messages}


def plain_usage(data: Json) -> Any:
    return data.get("usage")


def groq_usage(data: Json) -> Any:
    extra = data.get("x_groq")
    return data.get("usage") or (extra.get("usage") if isinstance(extra, dict) else None)


def deepseek_usage(data: Json) -> Any:
    usage = data.get("usage")
    if hits := count(usage, "prompt_cache_hit_tokens"):
        return {**data["usage"], "prompt_tokens_details": {"cached_tokens": hits}}
    return usage


def gemini_usage(data: Json) -> Any:
    """Gemini leaves thinking out of `completion_tokens`, though it is billed and in the total."""
    usage = data.get("usage")
    output = count(usage, "total_tokens") - count(usage, "prompt_tokens")
    if (thinking := output - count(usage, "completion_tokens")) > 0:
        details = {"reasoning_tokens": thinking}
        return {**data["usage"], "completion_tokens": output, "completion_tokens_details": details}
    return usage
