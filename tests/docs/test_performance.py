"""`python -m benchmarks` rewrites the figures on the performance page, and nothing else."""

from importlib.util import find_spec
from xml.etree import ElementTree

import pytest

from benchmarks.__main__ import PAGE, publish
from benchmarks.harness import page
from benchmarks.harness.comparing import COLUMNS, Rival, compare
from benchmarks.harness.measuring import print_table

BLANK = """Before.
<!-- begin overhead -->
<!-- end overhead -->
Between.
<!-- begin redaction -->
Old figures.
<!-- end redaction -->
After.
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "performance.md"
    path.write_text(BLANK)
    return path


def rounds(*microseconds):
    return iter([each / 1e6 for each in microseconds]).__next__


def test_only_the_named_section_changes(path):
    publish(path, "overhead", "First figures.")
    publish(path, "overhead", "A backslash stays: \\1\n")

    assert path.read_text() == BLANK.replace(
        "begin overhead -->\n", "begin overhead -->\n\nA backslash stays: \\1\n\n"
    )


def test_a_missing_marker_is_named_and_the_page_is_kept(path):
    with pytest.raises(ValueError, match="<!-- begin latency -->"):
        publish(path, "latency", "Figures.")

    assert path.read_text() == BLANK


def test_a_comparison_reaches_the_table_and_the_chart(path, capsys):
    rivals = [
        Rival("Relay", rounds(9, 100, 100, 400), limit=2),
        Rival("A <peer>", rounds(9, 4000, 4000, 4000), limit=1 / 30),
    ]
    print_table("Title", COLUMNS, compare("Work", rounds(9999, 150, 200, 600), rivals, rounds=3))

    publish(path, "overhead", capsys.readouterr().out)
    publish(path, "redaction", "No table.")

    assert page.table_rows(page.read(path.read_text(), "overhead")) == [
        ["Work", "200", "Relay", "100", "1.5x as much", "2x as much: met"],
        ["", "", "A <peer>", "4,000", "20x less", "30x less: **missed**"],
    ]
    chart = ElementTree.parse(path.with_suffix(".svg"))
    _, *labels = (label.text for label in chart.iterfind("{*}text"))
    assert labels == ["Work", "Nymgate", "200 µs", "Relay", "100 µs", "A <peer>", "4.0 ms"]
    _, ours, relay, peer = (bar.get("width") for bar in chart.iterfind("{*}rect"))
    assert [float(peer) / float(ours), float(peer) / float(relay)] == pytest.approx([20, 40], 0.01)


def test_each_section_of_the_real_page_is_whole_and_has_a_benchmark():
    text = PAGE.read_text()

    for name in page.sections(text):
        assert "<!--" not in page.read(text, name)
        assert find_spec(f"benchmarks.{name}")
