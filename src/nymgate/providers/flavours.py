"""The kinds of provider. Each is data: one adapter speaks to them all."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nymgate.providers import quirks
from nymgate_middleware.wire.shape import Json


@dataclass(frozen=True)
class Flavour:
    # The APIs that it speaks itself. Whether it embeds is whether "embeddings" is here.
    apis: tuple[str, ...] = ("chat",)
    # None where every installation has its own.
    base_url: str | None = None
    # Between the base URL and an API's own path.
    api_path: str = ""
    key_variable: str | None = None
    key_header: str = "authorization"
    headers: Mapping[str, str] = field(default_factory=dict)
    # A runtime on the operator's hardware: slow, free, and in no need of a key.
    local: bool = False
    # Whether it stores responses, for `previous_response_id` and the like.
    stores: bool = False

    # Where it lists its models, which is also the probe of whether it can be reached.
    listing: str = "/models"
    # Bare model ids that start so are its own, though its list may lack them.
    unlisted: tuple[str, ...] = ()
    # The tag of a model named without one, and the command that installs a model.
    default_tag: str = ""
    install_command: str | None = None

    # Chat parameters that it refuses and that are only hints, and those it calls otherwise.
    rejected: frozenset[str] = frozenset()
    renamed: Mapping[str, str] = field(default_factory=dict)
    # Further changes to a request, by API. Each returns the body itself if it changes nothing.
    adjust: Mapping[str, Callable[[Json], Json]] = field(default_factory=dict)
    # Reads the usage of an answer or event, in the shape of the API that it belongs to.
    usage: Callable[[Json], Any] = quirks.plain_usage

    def has_key_in_environment(self) -> bool:
        """In a user's shell the variable may hold one of our own keys, for a client to send us."""
        key = os.environ.get(self.key_variable or "", "").strip()
        return bool(key) and not key.startswith(("ng-", "nga-"))


_OPENAI_HINTS = frozenset(
    {"store", "metadata", "service_tier", "verbosity", "safety_identifier"}
    | {"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"}
)
_MAX_TOKENS = {"max_completion_tokens": "max_tokens"}
_OPENAI = Flavour(
    apis=("chat", "responses", "embeddings", "completions", "moderations"),
    stores=True,
    adjust={"responses": quirks.drop_carried_reasoning},
)
_LOCAL = Flavour(apis=("chat", "embeddings", "completions"), local=True)

FLAVOURS = {
    "openai": replace(_OPENAI, base_url="https://api.openai.com/v1", key_variable="OPENAI_API_KEY"),
    "anthropic": Flavour(
        apis=("messages",),
        base_url="https://api.anthropic.com/v1",
        key_variable="ANTHROPIC_API_KEY",
        key_header="x-api-key",
        # The version that still takes sampling parameters. A client's own header replaces it.
        headers={"anthropic-version": "2023-06-01"},
        stores=True,
        listing="/models?limit=1000",
        unlisted=("claude-",),
        adjust={"messages": quirks.drop_unsigned_thinking},
    ),
    "azure": replace(
        _OPENAI,
        apis=("chat", "responses", "embeddings", "completions"),
        key_variable="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        # A model there is a deployment, under any name that its owner chose.
        unlisted=("",),
    ),
    "bedrock": replace(
        _OPENAI, apis=("chat", "responses"), key_variable="AWS_BEARER_TOKEN_BEDROCK"
    ),
    "gemini": Flavour(
        apis=("chat", "embeddings"),
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        rejected=_OPENAI_HINTS,
        adjust={"chat": quirks.sign_tool_calls},
        usage=quirks.gemini_usage,
    ),
    "mistral": Flavour(
        apis=("chat", "embeddings"),
        base_url="https://api.mistral.ai/v1",
        key_variable="MISTRAL_API_KEY",
        # Its last chunk has the usage without being asked.
        rejected=_OPENAI_HINTS | {"user", "stream_options"},
        renamed={**_MAX_TOKENS, "seed": "random_seed"},
        adjust={"chat": quirks.drop_reasoning_content},
    ),
    "deepseek": Flavour(
        base_url="https://api.deepseek.com/v1",
        key_variable="DEEPSEEK_API_KEY",
        renamed=_MAX_TOKENS,
        usage=quirks.deepseek_usage,
    ),
    "groq": Flavour(
        base_url="https://api.groq.com/openai/v1",
        key_variable="GROQ_API_KEY",
        rejected=_OPENAI_HINTS - {"service_tier"},
        adjust={"chat": quirks.drop_reasoning_content},
        usage=quirks.groq_usage,
    ),
    "openrouter": Flavour(
        apis=("chat", "embeddings", "completions"),
        base_url="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
    ),
    "vllm": _LOCAL,
    "llamacpp": _LOCAL,
    "ollama": replace(
        _LOCAL,
        apis=(*_LOCAL.apis, "responses", "messages"),
        api_path="/v1",
        listing="/api/tags",
        default_tag=":latest",
        install_command="ollama pull {model}",
        renamed=_MAX_TOKENS,
    ),
    "echo": Flavour(base_url="http://echo.invalid/v1", local=True),
}
# Spellings that operators reach for.
ALIASES = {"llama.cpp": "llamacpp", "llama_cpp": "llamacpp", "llama-cpp": "llamacpp"}
