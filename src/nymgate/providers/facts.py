"""What is known of a model, and how to read that from a provider's list."""

from dataclasses import dataclass, fields
from typing import Any

import msgspec

from nymgate_middleware.routing.candidate import Capability, Price
from nymgate_middleware.wire.api import count, objects
from nymgate_middleware.wire.shape import Json


@dataclass(frozen=True, slots=True)
class Facts:
    """None is "not said"."""

    price: Price | None = None
    context_window: int | None = None
    max_output: int | None = None
    capabilities: frozenset[Capability] | None = None
    deprecated: bool | None = None
    # Of a local model's weights, in bytes.
    size: int | None = None
    # A local runtime passes its calls on to a hosted service.
    remote: bool | None = None

    def over(self, other: "Facts") -> "Facts":
        """These facts, and the other's where these are silent."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return Facts(**{k: getattr(other, k) if v is None else v for k, v in own.items()})


_CONTEXT_WINDOW = (
    ("context_length",),  # OpenRouter
    ("context_window",),  # Groq
    ("max_context_length",),  # Mistral
    ("max_input_tokens",),  # Anthropic
    ("max_model_len",),  # vLLM
    ("meta", "n_ctx_train"),  # llama.cpp
    ("details", "context_length"),  # Ollama
)
_MAX_OUTPUT = (
    ("top_provider", "max_completion_tokens"),
    ("max_completion_tokens",),
    ("max_tokens",),
)
_SIZE = (("size",), ("meta", "size"))
_RATES = {
    "input": "prompt",
    "output": "completion",
    "cached_input": "input_cache_read",
    "cache_write": "input_cache_write",
    "cache_write_long": "input_cache_write_1h",
}
_SPELLINGS: dict[Capability, set[str]] = {
    "chat": {"chat", "completion", "completion_chat", "chat_completion", "text"},
    "embeddings": {"embedding", "embeddings"},
    "tools": {"tools", "function_calling"},
    "vision": {"vision", "image_input", "image", "multimodal"},
    "reasoning": {"reasoning", "thinking"},
    "structured_output": {"structured_output", "structured_outputs"},
}
# Ollama's names for the encoder architectures, which cannot generate.
_ENCODERS = ("bert", "nomic-bert", "nomic-bert-moe")


def listed_facts(entry: Json) -> Facts:
    retired = entry.get("lifecycle") in ("deprecated", "retired") or entry.get("active") is False
    return Facts(
        price=_price(entry.get("pricing")),
        context_window=_first_count(entry, _CONTEXT_WINDOW),
        max_output=_first_count(entry, _MAX_OUTPUT),
        capabilities=_capabilities(entry),
        deprecated=bool(retired or entry.get("deprecation") or entry.get("shutdown_date")) or None,
        size=_first_count(entry, _SIZE),
        remote=bool(entry.get("remote_host")) or None,
    )


def _first_count(entry: Json, paths: tuple[tuple[str, ...], ...]) -> int | None:
    return next(filter(None, (count(entry, *path) for path in paths)), None)


def _price(pricing: Any) -> Price | None:
    """OpenRouter's form: strings of dollars per token, and -1 where the price varies."""
    if not isinstance(pricing, dict):
        return None
    try:
        tiers = [
            {**_rates(pricing | override), "above": above}
            for override in objects(pricing.get("overrides"))
            if (above := count(override, "min_prompt_tokens"))
        ]
        return msgspec.convert({**_rates(pricing), "long_context": tiers}, Price)
    except (ValueError, TypeError):
        return None


def _rates(pricing: Json) -> dict[str, float]:
    given = {ours: pricing.get(theirs) for ours, theirs in _RATES.items()}
    return {name: round(float(rate) * 1e6, 6) for name, rate in given.items() if rate is not None}


def _capabilities(entry: Json) -> frozenset[Capability] | None:
    said = _words(entry.get("capabilities")) | _words(entry.get("supported_parameters"))
    if isinstance(architecture := entry.get("architecture"), dict):
        said |= _words(architecture.get("output_modalities")) - {"image"}
        said |= _words(architecture.get("input_modalities")) - {"text"}
    elif "lifecycle" in entry or "image_input" in said:
        # Anthropic lists only what its models differ in.
        said |= {"chat", "tools"}
    if isinstance(details := entry.get("details"), dict) and details.get("family") in _ENCODERS:
        said = {"embeddings"}
    if not said:
        return None
    return frozenset(name for name, spellings in _SPELLINGS.items() if spellings & said)


def _words(node: Any) -> set[str]:
    """From a list of names, or an object of flags or of `{"supported": flag}`."""
    if isinstance(node, dict):
        flags = {k: v.get("supported") if isinstance(v, dict) else v for k, v in node.items()}
        return {name for name, flag in flags.items() if flag is True}
    return {word for word in node if isinstance(word, str)} if isinstance(node, list) else set()
