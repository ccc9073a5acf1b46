"""However a stream is cut, the parser gives the same events: those that the standard reads."""

import re

from nymgate_middleware.sse import EventParser

WORDS = [
    *("\n", "\n\n", "\r", "\r\n", "\r\n\r\n", " ", ":", "\ufeff", "\u2028", "\x0b", "é"),
    *("data", "data:", "data: ", "event", "event:", "event: ", "id: 7", ": ping", "[DONE]"),
    *("{", "}", "{}", '{"type":"a"}', '{"type":', '"b"', "[", "\\ud83d", "error"),
]


def by_the_standard(stream):
    """The name and data of each event, by the HTML standard's rules for an event stream."""
    name, data = b"", []
    *lines, _ = re.split(rb"\r\n|\r|\n", stream.removeprefix("\ufeff".encode()))
    for line in lines:
        # A field without a colon could add only a line end, which means nothing in JSON.
        field, value = re.fullmatch(rb"([^:]*:)? ?(.*)", line).groups()
        if field == b"data:":
            data.append(value)
        elif field == b"event:":
            name = value
        elif not line:
            if data:
                yield name.decode(), b"\n".join(data)
            name, data = b"", []


def check(choices):
    stream = choices.text(WORDS, most=40).encode()
    parser = EventParser()

    whole = EventParser().feed(stream)
    cut = [event for piece in choices.pieces(stream) for event in parser.feed(piece)]

    assert [event.raw for event in cut] == [event.raw for event in whole], stream
    expected, read = list(by_the_standard(stream)), [e for e in cut if e.data is not None]
    assert [event.data for event in read] == [data for _, data in expected], stream
    for event, (name, _) in zip(read, expected, strict=True):
        assert not name or event.name == name, stream
        if event.json is not None:
            event.json["added"] = "\r\n\n"
            event.rewrite()
            [_, again] = EventParser().feed(b": begun\n\n" + event.raw)
            assert again.json == event.json, stream
            assert not name or again.name == name, stream
