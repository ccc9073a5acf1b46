"""Anthropic's signed thinking, carried through the client as sealed reasoning.

Anthropic refuses thinking once anything before it has changed, as on a handoff between agents or
after a tool search, where OpenAI's clients expect it to be ignored. So each seal names the prompt
that it followed, and is replayed only after that prompt.
"""

import zlib

import msgspec

from nymgate.providers.translation.neutral import Json, Reasoning


class Prompt:
    """A running checksum of what the model has been sent."""

    def __init__(self) -> None:
        self._checksum = 0

    def extend(self, value: object) -> None:
        self._checksum = zlib.crc32(msgspec.json.encode(value), self._checksum)

    def seal(self, block_type: str, secret: str) -> str:
        return f"anthropic:{self._checksum:08x}:{block_type}:{secret}"

    def replay(self, reasoning: Reasoning) -> Json | None:
        """The original block, if Anthropic signed it right after this prompt."""
        if reasoning.seal.startswith(prefix := self.seal("thinking", "")):
            signature = reasoning.seal.removeprefix(prefix)
            return {"type": "thinking", "thinking": reasoning.text, "signature": signature}
        if reasoning.seal.startswith(prefix := self.seal("redacted_thinking", "")):
            return {"type": "redacted_thinking", "data": reasoning.seal.removeprefix(prefix)}
        return None
