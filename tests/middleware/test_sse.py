from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_middleware.sse import Event, EventParser

payloads = st.dictionaries(st.text(max_size=4), st.text(max_size=8), max_size=3)


@settings(deadline=None, derandomize=True)
@given(
    st.lists(payloads, max_size=5),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.lists(st.integers(0, 300), max_size=60),
)
def test_events_survive_any_line_end_and_any_cutting(sent, line_end, cuts):
    stream = b"".join(Event.of(data, "delta").raw for data in sent).replace(b"\n", line_end)
    parser = EventParser()

    edges = pairwise([0, *sorted(cuts), len(stream) + 300])
    events = [event for start, end in edges for event in parser.feed(stream[start:end])]

    assert [(event.name, event.json) for event in events] == [("delta", data) for data in sent]


def test_data_may_span_lines_and_lack_the_space():
    [comment, event] = EventParser().feed(b': hello\n\nid: 7\ndata:{"a":\ndata: 1}\n\n')

    assert comment.data is None
    assert event.json == {"a": 1}


def test_a_rewritten_event_keeps_its_other_fields():
    event = Event(b'event: delta\nid: 7\ndata: {"a":\ndata: 1}\n\n')

    event.json["a"] = 2
    event.rewrite()

    assert event.raw == b'event: delta\nid: 7\ndata: {"a":2}\n\n'


def test_a_byte_order_mark_does_not_hide_the_first_event():
    parser = EventParser()

    [event] = parser.feed(b"\xef") + parser.feed(b'\xbb\xbfdata: {"a": 1}\n\n')

    assert event.json == {"a": 1}
