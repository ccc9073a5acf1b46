"""The general-purpose models of vendors whose lists are too long to choose from by price alone.

The cheapest of a hundred models may be a classifier, and the dearest may take minutes to answer.
"""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

from nymgate_middleware.routing.candidate import Capability

_VERSATILE: frozenset[Capability] = frozenset({"chat", "tools", "vision", "structured_output"})


@dataclass(frozen=True)
class Lineup:
    # Small, middling and large: each a list of patterns, the newest first.
    classes: tuple[tuple[str, ...], ...] = ()
    embedder: str | None = None
    # What all of those in `classes` can do, for a vendor whose list does not say.
    capabilities: frozenset[Capability] | None = None

    def current(self, listed: Collection[str]) -> set[str]:
        """The newest listed model of each class."""
        newest = (
            next((model for each in patterns for model in listed if fnmatchcase(model, each)), None)
            for patterns in self.classes
        )
        return set(filter(None, [*newest, self.embedder]))

    def capabilities_of(self, model: str) -> frozenset[Capability] | None:
        if model == self.embedder:
            return frozenset({"embeddings"})
        return self.capabilities if any(model in names for names in self.classes) else None


_OPENAI = Lineup(
    (
        ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-nano", "gpt-5-mini", "gpt-4.1-mini", "gpt-4o-mini"),
        ("gpt-6.2-sol", "gpt-6.1-sol", "gpt-6-sol", "gpt-5.6-terra", "gpt-5", "gpt-4.1", "gpt-4o"),
        ("gpt-6.3-astra", "gpt-6.2-astra", "gpt-6-astra", "gpt-5.6-sol", "gpt-5.5", "gpt-5.4"),
    ),
    "text-embedding-3-small",
    _VERSATILE,
)

_LINEUPS = {
    "openai": _OPENAI,
    "openrouter": Lineup(
        tuple(tuple(f"openai/{model}" for model in models) for models in _OPENAI.classes)
    ),
    # It lists its newest models first.
    "anthropic": Lineup((("claude-haiku-*",), ("claude-sonnet-*",), ("claude-opus-*",))),
    "gemini": Lineup(
        (
            ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-2.5-flash-lite"),
            ("gemini-3.8-flash", "gemini-3.5-flash", "gemini-2.5-flash"),
            ("gemini-3.1-pro-preview", "gemini-2.5-pro"),
        ),
        "gemini-embedding-001",
        _VERSATILE,
    ),
    "mistral": Lineup(
        (("mistral-small-latest",), ("mistral-large-latest",), ("mistral-medium-latest",)),
        "mistral-embed",
    ),
    "groq": Lineup(
        (("llama-3.1-8b-instant",), ("openai/gpt-oss-20b",), ("openai/gpt-oss-120b",)),
        capabilities=frozenset({"chat", "tools"}),
    ),
}


def lineup_of(kind: str) -> Lineup:
    return _LINEUPS.get(kind) or Lineup()
