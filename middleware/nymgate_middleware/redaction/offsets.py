"""Keeps annotations pointing at the same words when their text changes length."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.parts import OFFSETS


class Edit(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


def restorations(places: Iterable[Finding]) -> list[Edit]:
    edits, growth = [], 0
    for place in places:
        start = place.start - growth
        edits.append(Edit(start, start + len(place.wire), place.start, place.end))
        growth = place.end - edits[-1].end
    return edits


def shift_annotations(annotations: Any, edits: Sequence[Edit]) -> None:
    for annotation in objects(annotations):
        for holder in (annotation, *objects([annotation.get("url_citation")])):
            for name in OFFSETS:
                if type(offset := holder.get(name)) is int:
                    holder[name] = _shifted(offset, edits, name != "start_index")


def _shifted(offset: int, edits: Sequence[Edit], rounds_up: bool) -> int:
    before = bisect_left(edits, offset, key=lambda edit: edit.start)
    if not before:
        return offset
    edit = edits[before - 1]
    if offset < edit.end:
        return edit.new_end if rounds_up else edit.new_start
    return offset + edit.new_end - edit.end
