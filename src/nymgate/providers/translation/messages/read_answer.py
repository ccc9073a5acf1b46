from msgspec import Struct, structs

from nymgate.providers.translation.fields import parse_answer
from nymgate.providers.translation.messages.seals import Prompt
from nymgate.providers.translation.neutral import (
    Json,
    Output,
    Reasoning,
    Stop,
    Text,
    ToolCall,
    Usage,
)
from nymgate.providers.translation.relay import Relay
from nymgate.providers.translation.tools import to_json

_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",  # the output must not be taken for a good one
}


class _OutputDetails(Struct):
    thinking_tokens: int | None = None


class _Tokens(Struct):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _Block(Struct):
    """A content block or a delta: both name their fields alike."""

    type: str = ""
    text: str = ""
    thinking: str = ""
    signature: str | None = None
    data: str = ""
    id: str = ""
    name: str = ""
    input: Json | None = None
    partial_json: str = ""
    stop_reason: str | None = None


class _Message(Struct):
    content: list[_Block]
    model: str | None = None
    stop_reason: str | None = None
    usage: _Tokens | None = None


class _Event(Struct):
    type: str
    message: _Message | None = None
    content_block: _Block | None = None
    delta: _Block | None = None
    usage: _Tokens | None = None


class MessagesReader:
    def __init__(self, relay: Relay, prompt: Prompt) -> None:
        self._relay = relay
        self._prompt = prompt
        self._stop: Stop = "end"
        self._tokens = _Tokens()
        self._part: Output | None = None
        self._opened = False

    def whole(self, body: Json) -> None:
        self._begin(parse_answer(body, _Message))
        self._relay.finish(self._stop)

    def event(self, data: Json | None) -> None:
        if data is None:
            return
        event = parse_answer(data, _Event)
        match event.type:
            case "content_block_delta" if event.delta:
                self._extend(event.delta)
            case "content_block_start" if event.content_block:
                self._start(event.content_block)
            case "message_start" if event.message:
                self._begin(event.message)
            case "message_delta" if event.delta:
                self._update(event.delta.stop_reason, event.usage)
            case "message_stop":
                self._relay.finish(self._stop)
            case "content_block_delta" | "content_block_start" | "message_start" | "message_delta":
                raise ValueError(f"The provider's `{event.type}` event is empty.")

    def _begin(self, message: _Message) -> None:
        self._update(message.stop_reason, message.usage)
        self._relay.begin(message.model)
        for block in message.content:
            self._start(block)

    def _start(self, block: _Block) -> None:
        self._part, self._opened = None, False
        match block.type:
            case "text":
                self._part = Text()
            case "thinking":
                self._part = Reasoning()
            case "redacted_thinking":
                self._relay.open(Reasoning(seal=self._prompt.seal(block.type, block.data)))
            case "tool_use" if not block.name:
                raise ValueError("The provider called a tool without naming it.")
            case "tool_use":
                self._part = ToolCall(self._relay.unique_call_id(block.id), block.name)
                block.partial_json = to_json(block.input) if block.input else ""
        self._extend(block)

    def _extend(self, delta: _Block) -> None:
        part = self._part
        if part is None:
            return
        piece = delta.text or delta.thinking or delta.partial_json
        # Text and thinking are opened by their first content, so that empty blocks vanish.
        if not self._opened and (piece or delta.signature or isinstance(part, ToolCall)):
            self._opened = True
            self._relay.open(part)
        self._relay.add(piece)
        if delta.signature and isinstance(part, Reasoning):
            part.seal = self._prompt.seal("thinking", delta.signature)

    def _update(self, stop_reason: str | None, tokens: _Tokens | None) -> None:
        self._stop = _STOPS.get(stop_reason or "", self._stop)
        if tokens is None:
            return
        # Counts are cumulative, and a later event need not repeat them all.
        reported = {name: n for name, n in structs.asdict(tokens).items() if n is not None}
        tokens = self._tokens = structs.replace(self._tokens, **reported)
        cached = tokens.cache_read_input_tokens or 0
        written = tokens.cache_creation_input_tokens or 0
        details = tokens.output_tokens_details or _OutputDetails()
        self._relay.answer.usage = Usage(
            input=(tokens.input_tokens or 0) + cached + written,
            output=tokens.output_tokens or 0,
            cached=cached,
            cache_written=written,
            reasoning=details.thinking_tokens or 0,
        )
