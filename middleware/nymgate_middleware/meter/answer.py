"""Watches an answer for what the meter needs of it."""

from starlette.types import Message

from nymgate_middleware.answer import events_of, stream_body, whole_of
from nymgate_middleware.call import Call
from nymgate_middleware.meter.estimate import OutputCount
from nymgate_middleware.sse import Event

# These report a stream's usage only when asked, in a chunk of its own.
_USAGE_ON_REQUEST = ("chat", "completions")


class Watch:
    """A Tap would hold back the headers and rebuild each message, and this needs neither."""

    __slots__ = ("_call", "_hides_usage", "_streamed", "_wants_id", "output", "response_id")

    def __init__(self, call: Call) -> None:
        assert call.route is not None
        api = call.route.api
        self._call = call
        self._streamed = bool(call.body.get("stream"))
        self._hides_usage = self._streamed and api.name in _USAGE_ON_REQUEST and _ask_usage(call)
        responses = api.name == "responses" and call.route.main
        self._wants_id = responses and api.is_stored(call.body)
        self.output = OutputCount(responses_stream=responses and self._streamed)
        self.response_id: str | None = None

    def read(self, message: Message) -> Message:
        """Gives the message to send on."""
        raw, usage = message.get("body", b""), self._call.usage
        if self._wants_id and self.response_id is None:
            self.response_id = self._id_in(message)
        if self._streamed or not (usage and usage.prompt):
            self.output.add(raw)
        if self._hides_usage and b'"prompt_tokens"' in raw:
            events = [event for event in events_of(message) if not _is_usage_chunk(event)]
            return stream_body(events, more=message.get("more_body", False))
        return message

    def _id_in(self, message: Message) -> str | None:
        if self._streamed:
            responses = [(event.json or {}).get("response") for event in events_of(message)]
        else:
            responses = [whole_of(message).json]
        ids = (response.get("id") for response in responses if type(response) is dict)
        return next((name for name in ids if type(name) is str), None)


def _ask_usage(call: Call) -> bool:
    """Whether the caller had not asked already."""
    options = call.body.get("stream_options") or {}
    if options.get("include_usage"):
        return False
    call.body["stream_options"] = {**options, "include_usage": True}
    call.raw = None
    return True


def _is_usage_chunk(event: Event) -> bool:
    data = event.json if b'"usage"' in event.raw else None
    return bool(data and data.get("usage") and not data.get("choices"))
