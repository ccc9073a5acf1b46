"""Carries an answer from the provider's reader to the client's writer, one part at a time.

A whole answer takes the same road as a stream, so the two cannot disagree.
"""

import secrets
from typing import Protocol

from nymgate.providers.translation.neutral import (
    Answer,
    Json,
    Output,
    Request,
    Stop,
    ToolCall,
)


class Reader(Protocol):
    """Reports a provider's answer to a `Relay`."""

    def whole(self, body: Json) -> None: ...

    def event(self, data: Json | None) -> None: ...


class Writer(Protocol):
    """Renders an answer for a client. The part in progress is the last of `answer.parts`."""

    def whole(self, answer: Answer) -> Json: ...

    def begin(self, answer: Answer) -> list[Json]: ...

    def open(self, answer: Answer) -> list[Json]: ...

    def delta(self, answer: Answer, piece: str) -> list[Json]: ...

    def close(self, answer: Answer) -> list[Json]: ...

    def end(self, answer: Answer) -> list[Json | None]: ...


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


class Relay:
    def __init__(self, request: Request, writer: Writer) -> None:
        self.answer = Answer(request.model)
        self.begun = False
        self.finished = False
        self._writer = writer
        self._events: list[Json | None] = []
        self._pieces: list[str] = []
        self._call_ids = {
            part.id for turn in request.turns for part in turn.parts if isinstance(part, ToolCall)
        }

    def unique_call_id(self, proposed: str | None) -> str:
        """Some providers send no id, or the same in each turn; agents then lose tool results."""
        call_id = proposed if proposed and proposed not in self._call_ids else new_id("call_")
        self._call_ids.add(call_id)
        return call_id

    def begin(self, model: str | None) -> None:
        if not self.begun:
            self.begun = True
            self.answer.model = model or self.answer.model
            self._events += self._writer.begin(self.answer)

    def open(self, part: Output) -> None:
        """Start a part whose text or arguments are still to come."""
        self._close()
        self.answer.parts.append(part)
        self._events += self._writer.open(self.answer)

    def add(self, piece: str) -> None:
        if piece:
            self._pieces.append(piece)
            self._events += self._writer.delta(self.answer, piece)

    def finish(self, stop: Stop) -> None:
        # Providers report a plain stop after tool calls, and the reverse.
        if stop in ("end", "tools"):
            called = any(isinstance(part, ToolCall) for part in self.answer.parts)
            stop = "tools" if called else "end"
        self.answer.stop = stop
        self._close()
        self._events += self._writer.end(self.answer)
        self.finished = True

    def drain(self) -> list[Json | None]:
        events, self._events = self._events, []
        return events

    def _close(self) -> None:
        if not self.begun:
            raise ValueError("The provider's answer has no beginning.")
        if not self.answer.parts:
            return
        part = self.answer.parts[-1]
        if isinstance(part, ToolCall):
            if not self._pieces:
                self.add("{}")
            part.arguments = "".join(self._pieces)
        else:
            part.text = "".join(self._pieces)
        self._pieces = []
        self._events += self._writer.close(self.answer)
