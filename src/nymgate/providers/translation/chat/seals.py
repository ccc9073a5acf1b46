"""Signatures that chat providers want back, carried through the client as sealed reasoning."""

from collections.abc import Iterable

from nymgate.providers.translation.neutral import Json, Part, Reasoning
from nymgate.providers.translation.tools import parse_object, to_json

_GEMINI = "gemini:"
_OPENROUTER = "openrouter:"


def seal_call(signature: str, call_id: str) -> Reasoning:
    return Reasoning(seal=f"{_GEMINI}{signature}:{call_id}")


def seal_detail(detail: Json) -> Reasoning:
    return Reasoning(seal=_OPENROUTER + to_json(detail))


def call_signatures(parts: Iterable[Part]) -> dict[str, str]:
    """Gemini's thought signatures, by call id."""
    split = (seal.partition(":") for seal in _unsealed(parts, _GEMINI))
    return {call_id: signature for signature, _, call_id in split}


def details(parts: Iterable[Part]) -> list[Json]:
    """OpenRouter's encrypted `reasoning_details`."""
    return [detail for seal in _unsealed(parts, _OPENROUTER) if (detail := parse_object(seal))]


def _unsealed(parts: Iterable[Part], prefix: str) -> list[str]:
    return [
        part.seal.removeprefix(prefix)
        for part in parts
        if isinstance(part, Reasoning) and part.seal.startswith(prefix)
    ]
