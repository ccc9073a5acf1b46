import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_sidecar.scrubbing import jsonlines, table, text
from nymgate_sidecar.spans import Span, merge
from tests.sidecar.marked import STANDARD_RULES


@pytest.fixture
def scrub(detector):
    def scrub(scrubber, content):
        lines = io.StringIO(content, newline="")
        return "".join(scrubber(lines, lambda texts: detector.detect(texts, STANDARD_RULES)))

    return scrub


def test_text_keeps_all_but_its_findings_across_passages(scrub):
    line = "{} {} wrote.\r\n\r\n"
    assert scrub(text.scrub, line.format("a@b.example", "c@d.example") * 5_000) == (
        line.format("<EMAIL>", "<EMAIL>") * 5_000
    )


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("title", [[], ["Export", ""]])
def test_csv_columns_give_context_and_the_layout_stays(scrub, delimiter, line_end, title):
    def content(phone, password, email):
        rows = ["id,phone,password,note", f'4410273,{phone},{password},"a,""b""\n{email}"', '"2",,']
        return line_end.join([*title, *rows]).replace(",", delimiter)

    assert scrub(table.scrub, content("4155550132", "swordfish", "a@b.example")) == content(
        "<PHONE>", "<SECRET>", "<EMAIL>"
    )


def test_a_csv_without_a_header_loses_its_first_rows_values_too(scrub):
    assert scrub(table.scrub, "1,a@b.example\n2,c@d.example,x\n") == "1,<EMAIL>\n2,<EMAIL>,x\n"


def test_json_changes_only_inside_literals(scrub):
    line = r'{"phone":4155550132, "n": 1.50, "to": {"a@b.example": "\u00e9\n\"c@d.example\"", '
    assert scrub(jsonlines.scrub, line + '"e@f.example": null}}\r\n\r\n') == (
        r'{"phone":"<PHONE>", "n": 1.50, "to": {"<EMAIL>": "\u00e9\n\"<EMAIL>\"", '
        '"<EMAIL> 2": null}}\r\n\r\n'
    )


@pytest.mark.parametrize(
    ("scrubber", "content"),
    [(jsonlines.scrub, '{}\n{"a": \n'), (table.scrub, 'a,b\n1,"open\n2,3\n')],
)
def test_a_broken_line_is_named(scrub, scrubber, content):
    with pytest.raises(ValueError, match="line 2 is not"):
        scrub(scrubber, content)


CELLS = st.text('a1 "\\\n\b,é😀', max_size=8)
RANGES = st.lists(st.tuples(st.integers(0, 90), st.integers(1, 20)), max_size=5)


def anywhere(ranges):
    spans = merge(Span(start, start + length, "X") for start, length in ranges)
    return lambda texts: [spans for _ in texts]


@settings(derandomize=True)
@given(st.dictionaries(CELLS, CELLS | st.integers() | st.lists(CELLS, max_size=2)), RANGES)
def test_json_stays_valid_whatever_the_spans_cover(document, ranges):
    [scrubbed] = jsonlines.scrub([json.dumps(document)], anywhere(ranges))
    assert len(json.loads(scrubbed)) == len(document)


@settings(derandomize=True)
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=5), RANGES)
def test_csv_keeps_its_shape_whatever_the_spans_cover(rows, ranges):
    content = io.StringIO(newline="")
    csv.writer(content).writerows(rows)
    content.seek(0)
    scrubbed = io.StringIO("".join(table.scrub(content, anywhere(ranges))), newline="")
    assert [len(row) for row in csv.reader(scrubbed)] == [3] * len(rows)
