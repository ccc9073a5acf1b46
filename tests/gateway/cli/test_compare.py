import json
import subprocess

import msgspec
import pytest

from nymgate.comparison.report import Report
from nymgate.comparison.terminal import show
from tests.support.gateway import Gateway, merged
from tests.support.process import NYMGATE
from tests.support.provider import Reply

EMAIL = "ilse.varga@example.com"
CASES = [
    {"id": "one", "task": "recall", "language": "en", "prompt": "one", "expected": "uno"},
    {"id": "[two]", "task": "recall", "language": "de", "prompt": "two", "expected": "dos"},
    {"id": "mail", "task": "extract", "language": "en", "prompt": EMAIL, "expected": {"to": EMAIL}},
]
KNOWS = {"large": {"two": "dos"}, "small": {"one": "uno"}}


def answer(request):
    if "response_format" in request.json:
        return Reply(json.dumps({"to": request.prompt}))
    return Reply(KNOWS[request.json["model"]].get(request.prompt, "No idea."))


@pytest.fixture
def compare(default_config, provider, tmp_path):
    """A is `large`, priced and not redacted. B is `small`, unpriced and redacted."""
    provider.default = answer
    (tmp_path / "suite.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    first = {
        "tiers": {"answer": ["openai/large"]},
        "prices": {"openai/large": {"input": 1, "output": 2}},
        "redaction": {"profile": "off"},
    }

    def run(**changes):
        second = {"tiers": {"answer": ["openai/small"]}, **changes}
        a, b = (Gateway(tmp_path, merged(default_config, own)) for own in (first, second))
        command = [NYMGATE, "compare", "suite.jsonl", a.config_file(), b.config_file()]
        done = subprocess.run(command, cwd=tmp_path, env=a.env, capture_output=True, text=True)
        assert not a.data_dir.exists()
        return done

    return run


def test_a_dip_shows_though_the_totals_are_equal(compare, provider, capsys):
    done = compare()
    assert done.returncode == 0, done.stderr
    report = msgspec.json.decode(done.stdout, type=Report)
    rows = {(row.task, row.language): row for row in report.rows}
    total = rows["*", "*"]
    assert (total.a.score, total.change, total.dips) == (pytest.approx(2 / 3), 0, ["[two]"])
    assert (rows["recall", "de"].change, rows["recall", "en"].change) == (-1, 1)
    assert (rows["extract", "en"].a.score, rows["extract", "en"].b.score) == (1, 1)
    assert (total.a.cost_usd, total.b.cost_usd) == (0.00006, None)
    assert [side["id"].endswith("-redacted") for side in (report.a, report.b)] == [False, True]
    assert [request.json["temperature"] for request in provider.requests] == [0] * 6
    assert [EMAIL in request.text for request in provider.requests[2::3]] == [True, False]

    show(report)
    shown = capsys.readouterr().out
    assert report.b["id"] in shown and "[two] (recall, de)" in shown and "unknown" in shown


def test_a_failure_scores_nothing_and_a_refused_temperature_is_reported(compare, provider):
    refusal = Reply(status=400, body={"error": {"message": "Unsupported value: 'temperature'"}})
    provider.script(Reply(status=400), refusal)
    failed, unpinned, _ = (case["a"] for case in json.loads(compare().stdout)["cases"])
    assert (failed["score"], failed["error"]) == (0, "400: Scripted failure.")
    assert (unpinned["score"], unpinned["pinned"]) == (1, False)


def test_a_fault_in_the_second_configuration_is_found_before_the_first_spends(compare, provider):
    done = compare(tiers={"answer": ["nowhere/small"]})
    assert done.returncode == 1 and "there is no provider `nowhere`" in done.stderr
    assert not provider.requests
