from collections import deque
from dataclasses import dataclass, field

from nymgate.providers.translation.chat import seals
from nymgate.providers.translation.chat.answer_shape import (
    Call,
    Completion,
    ContentPart,
    Function,
    Message,
)
from nymgate.providers.translation.fields import parse_answer
from nymgate.providers.translation.neutral import Json, Output, Reasoning, Stop, Text, ToolCall
from nymgate.providers.translation.relay import Relay
from nymgate.providers.translation.tools import parse_object, to_json

_STOPS: dict[str, Stop] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
_FAILURES = ("error", "insufficient_system_resource")


@dataclass(eq=False)
class _Draft:
    part: Output
    pieces: list[str] = field(default_factory=list)
    opened: bool = False

    def complete(self) -> bool:
        return not isinstance(self.part, ToolCall) or parse_object("".join(self.pieces)) is not None


class ChatReader:
    """Chat may interleave its tool calls, but the other APIs send one part after another.

    So one part streams, and those that start before its arguments are complete wait their turn.
    """

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._stop: Stop = "end"
        self._streaming: _Draft | None = None
        self._waiting: deque[_Draft] = deque()
        self._latest_call: dict[int | None, _Draft] = {}
        self._calls: dict[tuple[int | None, str], _Draft] = {}

    def whole(self, body: Json) -> None:
        completion = parse_answer(body, Completion)
        message = completion.choices[0].message if completion.choices else None
        if message is None:
            raise ValueError("The provider's answer holds no message.")
        for index, call in enumerate(message.tool_calls or ()):
            call.index = index
        self._read(completion)
        self._finish()

    def event(self, data: Json | None) -> None:
        if data is None:
            self._finish()
        else:
            self._read(parse_answer(data, Completion))

    def _read(self, completion: Completion) -> None:
        if completion.error:
            raise ValueError("The provider's answer holds an error.")
        if tokens := completion.usage or (completion.x_groq and completion.x_groq.usage):
            self._relay.answer.usage = tokens.usage()
        if not completion.choices:
            return
        choice = completion.choices[0]
        if choice.finish_reason in _FAILURES:
            raise ValueError(f"The provider's answer ended with `{choice.finish_reason}`.")
        self._relay.begin(completion.model)
        if message := choice.delta or choice.message:
            self._read_message(message)
        self._stop = _STOPS.get(choice.finish_reason or "", self._stop)

    def _read_message(self, message: Message) -> None:
        self._add_text(Reasoning, message.reasoning_content or message.reasoning)
        self._read_content(Text, message.content)
        if message.refusal:
            self._add_text(Text, message.refusal)
            self._stop = "refusal"
        for detail in message.reasoning_details or ():
            if detail.get("type") == "reasoning.encrypted":
                self._start(_Draft(seals.seal_detail(detail)))
        for call in message.tool_calls or ():
            self._read_call(call)

    def _read_content(
        self, kind: type[Text | Reasoning], content: str | list[ContentPart] | None
    ) -> None:
        if not isinstance(content, list):
            self._add_text(kind, content)
            return
        for part in content:
            self._read_content(Reasoning, part.thinking)
            self._add_text(kind, part.text)

    def _add_text(self, kind: type[Text | Reasoning], text: str | None) -> None:
        if not text:
            return
        draft = self._waiting[-1] if self._waiting else self._streaming
        # A draft's part stays blank until it is closed, unless it carries a seal.
        if draft is None or draft.part != kind():
            draft = self._start(_Draft(kind()))
        self._add(draft, text)

    def _read_call(self, call: Call) -> None:
        function = call.function or Function()
        piece = function.arguments or ""
        piece = piece if isinstance(piece, str) else to_json(piece)
        draft = self._continued_call(call, function.name, piece)
        is_new = draft is None
        if draft is None:
            part = ToolCall(self._relay.unique_call_id(call.id), "")
            draft = self._calls[call.index, call.id or ""] = _Draft(part)
        self._latest_call[call.index] = self._latest_call[None] = draft

        assert isinstance(draft.part, ToolCall)
        if function.name and function.name != draft.part.name and not draft.opened:
            draft.part.name += function.name
        google = call.extra_content and call.extra_content.google
        if google and google.thought_signature:
            self._start(_Draft(seals.seal_call(google.thought_signature, draft.part.id)))
        if is_new:
            self._start(draft)
        self._add(draft, piece)

    def _continued_call(self, call: Call, name: str | None, piece: str) -> _Draft | None:
        """Providers leave out the index, give every call the same one, or leave out the id."""
        if call.id and (known := self._calls.get((call.index, call.id))):
            return known
        latest = self._latest_call.get(call.index)
        if latest is None or not name:
            return latest
        if call.id:
            return None
        return None if piece.startswith("{") and latest.complete() else latest

    def _start(self, draft: _Draft) -> _Draft:
        if not self._waiting and (self._streaming is None or self._streaming.complete()):
            self._open_streaming()
            self._streaming = draft
        else:
            self._waiting.append(draft)
        return draft

    def _add(self, draft: _Draft, piece: str) -> None:
        if not piece:
            return
        draft.pieces.append(piece)
        if draft is not self._streaming:
            if draft.opened and piece.strip():
                raise ValueError("The provider added to a tool call's finished arguments.")
        elif draft.opened:
            self._relay.add(piece)
        elif not isinstance(draft.part, ToolCall) or draft.part.name:
            self._open_streaming()

    def _open_streaming(self) -> None:
        """A call is opened by its first arguments: only then is its name surely whole."""
        draft = self._streaming
        if draft is None or draft.opened:
            return
        if isinstance(draft.part, ToolCall) and not draft.part.name:
            raise ValueError("The provider called a tool without naming it.")
        draft.opened = True
        self._relay.open(draft.part)
        self._relay.add("".join(draft.pieces))

    def _finish(self) -> None:
        self._open_streaming()
        while self._waiting:
            self._streaming = self._waiting.popleft()
            self._open_streaming()
        self._relay.finish(self._stop)
