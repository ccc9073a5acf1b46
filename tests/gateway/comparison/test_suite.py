import json
from pathlib import Path

import pytest

from nymgate.comparison.suite import read_suite
from nymgate.config.errors import ConfigError

SAMPLE = Path(__file__).parents[3] / "configs/compare-suite.jsonl"
LINES = SAMPLE.read_text("utf-8").splitlines()
ENTRIES = [json.loads(line) for line in LINES]


def read(tmp_path, text):
    path = tmp_path / "suite"
    path.write_bytes(text.encode())
    return read_suite(path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n\r\n".join(LINES),
        "\r".join(LINES),
        "```json\n// Ours\n" + ",\n".join(LINES).replace(": 8}", ": 8.0}") + "\n```",
        json.dumps(ENTRIES, indent=2),
        "\n".join(json.dumps(entry, indent=2) for entry in ENTRIES),
        json.dumps([{name.title(): value for name, value in e.items()} for e in ENTRIES]),
        json.dumps(
            [{"model": None, **e, "language": f" {e['language'].upper()}"} for e in ENTRIES]
        ),
    ],
    ids=["bom-crlf", "cr", "pasted", "list", "indented", "capitals", "nulls"],
)
def test_a_suite_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == read_suite(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "has no cases"),
        ('{"prompt": "a", "expected": NaN}', "NaN is not a JSON number"),
        ("prompt,expected\na,b", "neither JSON Lines nor a JSON list"),
        (f'{LINES[0]}\n{{"prompt": }}', "line 2"),
        (f'{LINES[0]}\n{{"prompt": "a"}}', "case 2: .* `expected`"),
        ('{"prompt": "a", "expected": [" "]}', "any answer would pass"),
        ('{"prompt": "a", "expected": "b", "langauge": "de"}', "Write `language`"),
        ('{"prompt": "a", "Prompt": "b", "expected": "c"}', "`prompt` twice"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        read(tmp_path, text)
