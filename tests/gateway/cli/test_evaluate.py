import json
import subprocess

import pytest

from tests.support.process import NYMGATE, clean_environment


def run_eval(tmp_path, content):
    (tmp_path / "labels.jsonl").write_text(content)
    command = [NYMGATE, "eval", "labels.jsonl"]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env=clean_environment()
    )


def line(text, start, end, category, **fields):
    spans = [{"start": start, "end": end, "type": category}]
    return json.dumps({"text": text, "spans": spans, **fields})


def test_figures_and_misses(tmp_path):
    lines = [line("an a@b.example", 3, 14, "EMAIL", language="de"), "", line("it is", 3, 5, "SSN")]
    report = json.loads(run_eval(tmp_path, "\ufeff" + "\r\n".join(lines)).stdout)
    assert report["total"]["recall"] == report["casings"]["upper case"]["recall"] == 0.5
    assert report["categories"]["EMAIL"]["recall"] == report["languages"]["de"]["recall"] == 1
    assert report["misses"] == [{"origin": "labels.jsonl:3", "category": "GOVID", "value": "is"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no labelled text"),
        ('{"text": "a"}', "labels.jsonl:1 is not a labelled text"),
        (line("a", 0, 5, "PERSON"), "offsets count code points"),
    ],
)
def test_bad_labels_are_named(tmp_path, content, cause):
    done = run_eval(tmp_path, content)
    assert done.returncode == 1
    assert cause in done.stderr
