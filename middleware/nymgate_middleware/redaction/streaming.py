"""Restores a stream, holding back in each channel only what could still become a pseudonym."""

from collections import defaultdict
from dataclasses import dataclass, field

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.lookalike import Lookalike, with_piece
from nymgate_middleware.redaction.offsets import restorations, shift_annotations
from nymgate_middleware.redaction.restorer import Restorer
from nymgate_middleware.redaction.restoring import Restoring
from nymgate_middleware.redaction.scanner import Origin
from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Channel, Fragment
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import signed_content


@dataclass(slots=True)
class _Text:
    # None for signed reasoning, which is relayed as it is.
    restorer: Restorer | None
    origin: Origin
    last_event: Json
    # As bytes, since a string for each piece would take ten times the memory.
    wire: bytearray = field(default_factory=bytearray)


class StreamRestoring:
    def __init__(self, restoring: Restoring) -> None:
        self._restoring = restoring
        self._api = restoring.api
        self._open: dict[Channel, _Text] = {}
        self._closed: dict[Channel, Restorer] = {}
        self._added = 0
        # An event that did nothing but add to an open text. Those like it are not parsed.
        self._usual: tuple[Lookalike, _Text] | None = None
        # How many such events in a row were unlike it.
        self._unlike = 0
        self._holds_values = bool(restoring.pseudonyms.entries)
        call = restoring.call
        self._signs = not call.translated and not (call.candidate and call.candidate.local)
        # A client resumes a background stream by the provider's own numbers.
        self._renumbers = call.resource is None and not call.body.get("background")

    def feed(self, events: list[Event], last: bool) -> list[Event]:
        """The events to send in place of these."""
        sent: list[Event] = []
        for event in events:
            if self._usual and (piece := self._usual[0].piece_of(event.raw)) is not None:
                text, self._unlike = self._usual[1], 0
                text.wire += piece.encode()
                restored = text.restorer.feed(piece) if text.restorer else piece
                sent.append(event if restored == piece else Event(with_piece(event.raw, restored)))
            else:
                sent += self._read(event)
        return sent + self._close([()]) if last else sent

    def _read(self, event: Event) -> list[Event]:
        ends = self._api.ends_stream(event)
        if (data := event.json) is None:
            return [*self._close([()]), event] if ends else [event]

        closing: list[Channel] = [()] if ends else self._api.closes(data)
        fragments = self._api.fragments(data)
        source = event.raw.decode(errors="replace")
        holds_more = not fragments or self._holds_more(source, fragments)
        changed = holds_more and self._restore_around(fragments, data)
        annotated = '"annotation' in source
        for fragment in fragments:
            piece = fragment.holder[fragment.key]
            last = bool(closing) and _under(fragment.channel, closing)
            text = fragment.holder[fragment.key] = self._restore(fragment, piece, data, last)
            # A character that was mended goes out so, or the text would not be known as history.
            changed |= text != piece or ("\ufffd" in piece and self._holds_values)
        if len(fragments) == 1 and not (holds_more or annotated or closing or self._added):
            self._note_usual(event, fragment, piece)
        if annotated:
            changed |= self._shift_annotations(data)

        fillers = self._close(closing, data) if closing else []
        if (self._added and self._renumber(data)) or changed:
            event.rewrite()
        return [*fillers, event]

    def _close(self, prefixes: list[Channel], before: Json | None = None) -> list[Event]:
        """End the channels under `prefixes`. Returns events for the text that they still held."""
        self._usual, self._unlike = None, 0
        fillers = []
        signed: defaultdict[Channel, Json] = defaultdict(dict)
        for channel in [channel for channel in self._open if _under(channel, prefixes)]:
            text = self._open.pop(channel)
            wire = text.wire.decode()
            if text.restorer is None:
                signed[channel[:-1]][str(channel[-1])] = wire
                continue
            if held := text.restorer.feed("", last=True):
                filler = self._api.filler(channel, held, text.last_event)
                if before and type(number := before.get("sequence_number")) is int:
                    filler["sequence_number"] = number + self._added
                    if self._renumbers:
                        self._added += 1
                fillers.append(self._api.frame(filler))
            self._closed[channel] = text.restorer
            if wire:
                self._restoring.note_text(wire, text.origin)
                self._restoring.count_unrestored(wire)
        for fields in signed.values():
            self._restoring.note_signed(signed_content(fields), compaction="content" in fields)
        return fillers

    def _note_usual(self, event: Event, fragment: Fragment, piece: str) -> None:
        self._unlike += 1
        # Ever more rarely, as some streams never repeat themselves: those with logprobs, say.
        if self._unlike.bit_count() == 1 and (like := Lookalike.of(event.raw, fragment.key, piece)):
            self._usual = like, self._open[fragment.channel]

    def _holds_more(self, source: str, fragments: list[Fragment]) -> bool:
        """Whether an event may need work beyond its fragments."""
        count = self._restoring.pseudonyms.count
        if found := count(source):
            found -= sum(count(fragment.holder[fragment.key]) for fragment in fragments)
        return found != 0 or "thought_signature" in source

    def _restore_around(self, fragments: list[Fragment], data: Json) -> bool:
        pieces = [fragment.holder[fragment.key] for fragment in fragments]
        for fragment in fragments:
            fragment.holder[fragment.key] = ""
        changed = self._restoring.restore(self._restoring.read(data, event=True))
        for fragment, piece in zip(fragments, pieces, strict=True):
            fragment.holder[fragment.key] = piece
        return changed

    def _restore(self, fragment: Fragment, piece: str, data: Json, last: bool) -> str:
        text = _find(self._open, fragment.channel)
        if text is None:
            signed = fragment.signed and self._signs
            restorer = None if signed else Restorer(self._restoring.pseudonyms)
            origin = Origin.MODEL_DATA if fragment.is_data else Origin.MODEL
            text = self._open[fragment.channel] = _Text(restorer, origin, data)
        text.wire += piece.encode()
        text.last_event = data
        return text.restorer.feed(piece, last=last) if text.restorer else piece

    def _shift_annotations(self, data: Json) -> bool:
        changed = False
        for channel, annotations in self._api.annotations(data):
            text = _find(self._open, channel)
            restorer = text.restorer if text else self._closed.get(channel)
            if restorer and restorer.places:
                shift_annotations(annotations, restorations(restorer.places))
                changed = True
        return changed

    def _renumber(self, data: Json) -> bool:
        if type(data.get("sequence_number")) is int:
            data["sequence_number"] += self._added
            return True
        return False


def _find(texts: dict[Channel, _Text], channel: Channel) -> _Text | None:
    """A channel is named by the provider's indexes, which may be lists or objects."""
    try:
        return texts.get(channel)
    except TypeError:
        raise GatewayError("upstream_error", "The provider's answer is malformed.") from None


def _under(channel: Channel, prefixes: list[Channel]) -> bool:
    return any(channel[: len(prefix)] == prefix for prefix in prefixes)
